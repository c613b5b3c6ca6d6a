#!/bin/sh
# Usage: python-tools.sh VENV REQUIREMENTS...
# Keeps a virtual environment in step with files of pinned requirements.
set -eu
venv=$1
shift

cat "$@" | cmp -s - "$venv/installed.txt" && "$venv/bin/python" -c '' && exit 0

if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; then
    cat >&2 <<'END'
This needs python3, 3.15 or later, with its venv module. Install it:
  macOS       brew install python
  elsewhere   https://www.python.org/downloads
END
    exit 1
fi

echo "Installing $* into $venv" >&2
python3 -m venv --clear "$venv"
cat "$@" >"$venv/wanted.txt"
"$venv/bin/python" -m pip install --quiet --requirement "$venv/wanted.txt"
mv "$venv/wanted.txt" "$venv/installed.txt"
