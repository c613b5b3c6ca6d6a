#!/bin/sh
# Usage: demo.sh [INPUT]
# Counts the words of a file, folder or glob, and shows the most frequent.
set -eu
cd "$(dirname "$0")/.."
input=${1:-}
counts=target/demo/counts

mkdir -p target/demo
case $input in
"")
    input=target/demo/docs-and-sources.txt
    find . \( -name target -o -name .git \) -prune -o \
        -type f \( -name '*.md' -o -name '*.rs' -o -name '*.wit' \) -exec cat {} + >$input
    ;;
# Most shells leave the tilde of `make demo INPUT=~/book.txt` alone.
\~/*) input=$HOME/${input#\~/} ;;
esac

set -- target/release/mr submit target/jobs/wordcount.wasm --input "$input" --output $counts --overwrite
printf '\n$ %s\n' "$*"
"$@"

printf '\nThe most frequent words (all are in %s):\n' $counts
export LC_ALL=C
sort -k2,2nr $counts/part-* | awk 'NR <= 20 { printf "%12s  %s\n", $2, $1 }'
