#!/bin/sh
# Usage: guest-cargo.sh CARGO_ARGUMENTS...
# Runs cargo in the guests' workspace, having fetched Rust's WebAssembly target if need be.
set -eu
cd "$(dirname "$0")/.."

target=wasm32-unknown-unknown
[ -d "$(rustc --print target-libdir --target $target)" ] || rustup target add $target
export CARGO_TARGET_DIR="$PWD/target"
cd examples-wasm
exec cargo "$@"
