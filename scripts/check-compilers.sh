#!/bin/sh
# Says what to install when the host cannot be built here.
set -u
status=0

if ! cargo --version >/dev/null 2>&1; then
    echo "cargo is missing. Install Rust from https://rustup.rs, then open a new shell." >&2
    status=1
fi

# Run, not just found: macOS has a cc that only offers to install the real one.
# shellcheck disable=SC2086 # CC may hold a wrapper or flags.
if ! ${CC:-cc} --version >/dev/null 2>&1; then
    cat >&2 <<'END'
A C compiler is missing. Install one:
  macOS            xcode-select --install
  Debian, Ubuntu   sudo apt-get install build-essential
  Fedora           sudo dnf install gcc
END
    status=1
fi

exit $status
