#!/bin/sh
# Packs what `make build` has left into a tarball that unpacks over a prefix such as /usr/local.
# Prints the tarball's path.
set -eu
cd "$(dirname "$0")/.."

mr=target/release/mr
name=$($mr --version | tr ' ' -)-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]')
root=target/dist/$name
share=$root/share

rm -rf target/dist
umask 022
mkdir -p "$root/bin" "$share/mr/jobs" "$share/doc/mr" "$share/bash-completion/completions" \
    "$share/fish/vendor_completions.d" "$share/zsh/site-functions"
cp $mr "$root/bin"
cp target/jobs/*.wasm "$share/mr/jobs"
cp dist/mr.service dist/node.toml "$share/mr"
cp -R LICENSE README.md docs "$share/doc/mr"
$mr manual "$share/man/man1"
$mr completions bash >"$share/bash-completion/completions/mr"
$mr completions fish >"$share/fish/vendor_completions.d/mr.fish"
$mr completions zsh >"$share/zsh/site-functions/_mr"

tar -C target/dist -czf "$root.tar.gz" "$name"
echo "$root.tar.gz"
