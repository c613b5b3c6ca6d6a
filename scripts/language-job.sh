#!/bin/sh
# Usage: language-job.sh LANGUAGE
# Builds the conformance suite of a language, as an author would, into target/languages.
# One that has none gets its template, so that no test waits for its standard library to compile.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/target/toolchains/bin:$PATH
jobs=tests/languages/jobs/$1
project=target/languages/$1

rm -rf "$project"
target/release/mr new "$project" --lang "$1"
[ ! -d "$jobs" ] || cp "$jobs"/* "$project"
target/release/mr build "$project"
mv "$project/$1.wasm" target/languages/
