#!/usr/bin/env bash
# The six verbs, a policy and three failures. The arguments choose the agent, and nothing else here depends on it.
# The model is the scripted one, which plays the [[directives]] in a prompt.
set -euo pipefail

# expect STATUS CONDITION ARGUMENT...: runs sidecall, and checks its exit status and a jq condition on its reply.
expect() {
  local wanted=$1 condition=$2 status=0
  shift 2
  reply=$("$SIDECALL" "$@" </dev/null) || status=$?
  if ((status != wanted)) || ! jq -e "$condition" <<<"$reply" >/dev/null; then
    echo "sidecall $* gave $status, and should give $wanted with $condition: $reply" >&2
    exit 1
  fi
}

request() { jq -r '.requests[0].id' <<<"$reply"; }
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR

expect 0 '.state == "idle"' launch s "$@"
expect 0 '.text == "één ✓"' prompt s '[[say één ✓]]'

expect 10 '.requests[0] | .kind == "shell" and (.preview | contains("touch allowed"))' prompt s '[[run touch allowed]] [[say done]]'
test ! -e allowed
expect 0 '.text == "done" and .denied == []' approve s "$(request)"
test -e allowed

expect 10 '.status == "waiting"' prompt s '[[run touch refused]] [[say went on]]'
expect 0 '.text == "went on" and (.denied | length) == 1' approve s "$(request)" --deny
test ! -e refused

expect 1 '.error.code == "agent_error" and .text == ""' prompt s '[[fail 400]]'
expect 1 '.error.code == "rate_limited" and .text == ""' prompt s '[[fail 429]]'

expect 0 '.turn > 0' prompt s --no-wait --allow 'shell:sh *' '[[run sh ./linger.sh]] [[hang]]'
until test -e lingering; do sleep 0.05; done
expect 0 '.cancelled' cancel s
test ! -e "/proc/$(cat lingering)"
expect 7 '.error.code == "cancelled"' wait s

expect 0 '.ok' close s --keep
expect 0 '.route == "resumed"' wake s --on-approval deny '[[run touch forbidden]] [[recall]]'
expect 0 '(.text | startswith("[[say één ✓]]")) and .denied[0].by == "policy"' wait s
test ! -e forbidden

expect 0 '.state == "closed"' close s
expect 0 '.state == "idle"' resume s
expect 5 '.error.code == "auth_required" and .text == ""' prompt s '[[fail 401]]'
