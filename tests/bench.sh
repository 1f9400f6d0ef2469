#!/usr/bin/env bash
# Runs the benchmark, which wants a quiet machine. Arguments name the rows to run, as in `tests/bench.sh status list`.
# It exits 1 if a target is missed.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/install-agents.sh
source tests/install-debian.sh
debian_install tmux git
npm_install acpx@0.19.1
cargo build --release --bin sidecall --example lab
# The harness is not built in release: a test must unwind, so every dependency would be compiled a second time.
SIDECALL_TEST_BINARY=$(realpath "${CARGO_TARGET_DIR:-target}/release/sidecall") exec cargo test --test bench -- "$@"
