#!/usr/bin/env bash
# Runs the real-agent suite: each vendor's own binary against a scripted model on loopback. No account is needed.
# Arguments go to `cargo test`, as in `tests/real-agents.sh claude::`.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/install-agents.sh
source tests/install-debian.sh
debian_install tmux git
exec cargo test --test real "$@"
