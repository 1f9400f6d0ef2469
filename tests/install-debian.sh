# shellcheck shell=bash
# Sourced by the suites that need programs from Debian.

# debian_install PROGRAM[:PACKAGE]... installs the package of each program that is missing.
debian_install() {
  local need missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for need; do
    command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
