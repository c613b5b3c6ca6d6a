#!/bin/sh
# Usage: collect-jobs.sh SOURCES DESTINATION
# Leaves the built module of each crate SOURCES/NAME, and no other, as DESTINATION/NAME.wasm.
set -eu
cd "$(dirname "$0")/.."
sources=$1
destination=$2

mkdir -p "$destination"
for job in "$destination"/*.wasm; do
    [ -f "$sources/$(basename "$job" .wasm)/Cargo.toml" ] || rm -f "$job"
done

for manifest in "$sources"/*/Cargo.toml; do
    [ -f "$manifest" ] || continue
    name=$(basename "$(dirname "$manifest")")
    built=target/wasm32-unknown-unknown/release/$(echo "$name" | tr - _).wasm
    cmp -s "$built" "$destination/$name.wasm" || cp "$built" "$destination/$name.wasm"
done
