# Codex runs this before each tool call, with the call on stdin. It waits until sidecall has written a verdict.
umask 077
call=$(mktemp "$(dirname "$0")/call-XXXXXXXX") || exit 1
trap 'rm -f "$call" "$call.json" "$call.verdict"' EXIT
cat >"$call" && mv "$call" "$call.json" || exit 1
until [ -s "$call.verdict" ]; do sleep 0.01; done
[ "$(cat "$call.verdict")" = allow ] && exit 0
cat "$call.verdict" >&2
exit 2
