#!/bin/sh
# Prints the folder of a rustc and cargo that can build WebAssembly, fetching them if need be.
set -eu

target=wasm32-unknown-unknown
conda_rust=1.96.0
fetched=$(cd "$(dirname "$0")/.." && pwd)/target/wasm-toolchain
rustup_seconds=${RUSTUP_SECONDS:-90}

finish_if_found() {
    for rustc in "$(command -v rustc)" "$fetched/bin/rustc"; do
        if libraries=$("$rustc" --print target-libdir --target $target 2>/dev/null) &&
            [ -d "$libraries" ]; then
            dirname "$rustc"
            exit 0
        fi
    done
}

# timeout(1), which macOS lacks.
within_seconds() {
    seconds_left=$1
    shift
    "$@" &
    child=$!
    trap 'kill $child; exit 130' INT TERM
    while kill -0 $child 2>/dev/null && [ "$seconds_left" -gt 0 ]; do
        sleep 1
        seconds_left=$((seconds_left - 1))
    done
    trap - INT TERM
    kill $child 2>/dev/null
    wait $child
}

finish_if_found

if command -v rustup >/dev/null; then
    echo "Adding $target with rustup (giving up after $rustup_seconds s)" >&2
    # Without a network rustup waits for ever.
    within_seconds "$rustup_seconds" rustup target add $target >&2 && finish_if_found
fi

for conda in micromamba mamba conda; do
    command -v $conda >/dev/null || continue
    echo "Fetching Rust $conda_rust for $target with $conda into $fetched" >&2
    $conda create --yes --quiet --prefix "$fetched" --override-channels --channel conda-forge \
        rust=$conda_rust rust-std-$target=$conda_rust >&2 && finish_if_found
done

cat >&2 <<END
Jobs need Rust's standard library for $target, and it could not be fetched.
Do one of these, then run make again:
  - install rustup (https://rustup.rs) and run: rustup target add $target
  - install micromamba, mamba or conda, which make then uses to fetch it from conda-forge
END
exit 1
