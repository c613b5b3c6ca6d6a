#!/bin/sh
# Usage: guest-cargo.sh CARGO_ARGUMENTS...
# Runs cargo in the guests' workspace, with a toolchain that can build WebAssembly.
set -eu
cd "$(dirname "$0")/.."

toolchain=$(scripts/wasm-toolchain.sh)
export PATH="$toolchain:$PATH"
export CARGO_TARGET_DIR="$PWD/target"
cd examples-wasm
exec cargo "$@"
