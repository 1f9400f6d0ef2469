#!/usr/bin/env bash
# Runs the real-agent suite: each vendor's own binary against a scripted model on loopback. No account is needed.
# With --all first, it also runs all that each agent claims, which takes longer than CI has.
# Other arguments go to `cargo test`, as in `tests/real-agents.sh --all gemini::`.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/install-agents.sh
source tests/install-debian.sh
debian_install tmux git jq
if [[ ${1-} == --all ]]; then
  shift
  [[ " $* " == *" -- "* ]] || set -- "$@" --
  set -- "$@" --include-ignored
fi
exec cargo test --test real "$@"
