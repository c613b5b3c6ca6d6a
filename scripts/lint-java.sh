#!/bin/sh
# Holds all Java to Google's style, and compiles the benchmark's with warnings as errors.
# `make lint` compiles that of the tests in the same way.
set -eu
cd "$(dirname "$0")/.."
checkstyle=$(scripts/jars.sh checkstyle)
set -x

find bench tests -name '*.java' -exec java -cp "$checkstyle/*" \
    -Dorg.checkstyle.google.severity=error com.puppycrawl.tools.checkstyle.Main \
    -c google_checks.xml {} +
scripts/compile-peers.sh spark bench/java
scripts/compile-peers.sh hdfs bench/hdfs
