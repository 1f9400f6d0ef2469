#!/usr/bin/env bash
# Runs the system suite: a real terminal, shells, man pages, ssh, the recipes and installation. It installs from Debian
# whatever is missing. Arguments go to `cargo test`, as in `tests/system.sh recipes::`.
# Debian may start a system-wide sshd when it installs openssh-server. The tests run their own, and do not need that one.
set -euo pipefail
cd "$(dirname "$0")/.."

source tests/install-debian.sh
debian_install tmux zsh fish mandoc jq git parallel shellcheck \
  ssh:openssh-client /usr/sbin/sshd:openssh-server systemd-analyze:systemd
# Run by root, sshd wants this folder, which only its service would make.
((EUID != 0)) || mkdir -p /run/sshd

exec cargo test --test system "$@"
