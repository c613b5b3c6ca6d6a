#!/usr/bin/env bash
# Writes the archive $1: a node's data folder in today's formats, and a backup of its catalog.
# It holds two files, a tenant, a job that has failed, and one that is in its second step.
set -euo pipefail
archive=$(realpath "$1")
cd "$(dirname "$0")/.."
mr=${MR:-$PWD/target/release/mr}
work=$(mktemp -d)
job=features.wasm
# A module names the folders where it was built. Blanks of the same length keep it valid.
LC_ALL=C sed "s|$PWD/|${PWD//?/_}/|g; s|$HOME/|${HOME//?/_}/|g" "target/test-jobs/$job" >"$work/$job"
export MR_HOME=$work/home
cd "$work"

"$mr" node --data node --address 127.0.0.1:17470 &
node=$!
trap 'kill "$node" 2>/dev/null || true; rm -rf "$work"' EXIT
until [ -e node/identity ]; do sleep 0.1; done
"$mr" login - <node/admin.token

echo small | "$mr" fs put - mr:/small
seq 100000 | sed 's/.*/large/' | "$mr" fs put - mr:/folder/large
"$mr" tenant add ada --weight 2 >/dev/null
"$mr" tenant share ada mr:/folder
echo boom | "$mr" submit "$job" --param case=reduce_panic --input - || true
"$mr" cluster backup backup
id=$(printf 'a\nslow\na\n' |
    "$mr" submit "$job" --param case=slow_second_step --input - --output mr:/resumed --detach)
grep -q dawdling < <("$mr" job logs --follow "$id" 2>/dev/null)
kill "$node"
wait "$node"

rm -r node/{compiled,reserve,lock}
tar czf "$archive" --owner=0 --group=0 backup node
