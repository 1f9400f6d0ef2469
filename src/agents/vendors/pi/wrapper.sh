#!/bin/sh
# pi-acp starts this in place of `pi`, to which it cannot pass arguments.

# Pi's tools get the caller's own command back, so that an agent started from one of them does not come through here.
export PI_ACP_PI_COMMAND="$SIDECALL_PI_COMMAND"
unset SIDECALL_PI_COMMAND

# pi-acp does not notice that Pi has died, and would leave the turn open for ever.
"$PI_ACP_PI_COMMAND" "$@" --extension "${0%/*}/extension.mjs" || kill "$PPID"
