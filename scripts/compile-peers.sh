#!/bin/sh
# Usage: compile-peers.sh JARS FOLDER
# Compiles a folder of the benchmark's Java into target/bench/classes. A warning is an error.
set -eu
cd "$(dirname "$0")/.."
jars=$(scripts/jars.sh "$1")
# The last two warn of the jars themselves.
javac --release 25 -Werror -Xlint:all,-path,-classfile -cp "$jars/*" \
    -d target/bench/classes "$2"/*.java
