#!/bin/sh
# Lints the SDKs of Python, Go, JavaScript and C, with the jobs that are written in them.
# `make lint` fetches the tools.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/target/venv/lint/bin:$PWD/target/toolchains/bin:$PATH
templates=cli/src/project/templates
jobs=tests/languages/jobs
work=target/lint

# Usage: assemble NAME FOLDERS...
# A job can be checked only beside its SDK, as it is in a project.
assemble() {
    project=$work/$1
    shift
    mkdir -p "$project"
    for folder; do cp -RL "$folder/." "$project"; done
}

# Usage: tidy PATTERN STANDARD
tidy() {
    libc=$(echo target/toolchains/python/lib/*/site-packages/ziglang/lib/libc/include)
    find guest-sdk $templates tests -name "$1" -print0 | xargs -0 -I FILE \
        clang-tidy --quiet FILE -- --target=wasm32-wasip1 -std="$2" -msimd128 -Wall -Wextra \
        -Iguest-sdk/c -nostdlibinc -idirafter "$libc/wasm-wasi-musl" -idirafter "$libc/generic-musl"
}

rm -rf $work
assemble python guest-sdk/python $templates/python
assemble go guest-sdk/go $templates/go
assemble go-tests guest-sdk/go $templates/go $jobs/go
assemble js guest-sdk/js $templates/javascript
assemble ts guest-sdk/js $templates/typescript
set -x

ruff check guest-sdk/python $templates/python $jobs/python
ruff format --check guest-sdk/python $templates/python $jobs/python
componentize-py --quiet --wit-path wit --world job --bindings-module mr_wit bindings $work/bindings
MYPYPATH=$work/bindings mypy --strict --python-version 3.15 --follow-imports silent $work/python

test -z "$(gofmt -d guest-sdk/go $templates/go tests | tee /dev/stderr)"
GOOS=wasip1 GOARCH=wasm go vet -C tests/commands/sources/go ./...
GOOS=wasip1 GOARCH=wasm go vet -C $work/go . mr
GOOS=wasip1 GOARCH=wasm go vet -C $work/go-tests .

biome ci --error-on-warnings
tsc --project $work/js
tsc --project $work/ts
tsc --project cluster/dashboard

find guest-sdk $templates tests \( -name '*.[ch]' -o -name '*.cpp' \) \
    -exec clang-format --dry-run --Werror {} +
tidy '*.c' gnu23
tidy '*.cpp' gnu++23
zig fmt --check guest-sdk/c $templates tests
