#!/bin/sh
# Usage: jars.sh checkstyle|hadoop|hdfs|spark
# Prints a folder of that system's jars, fetching those of scripts/jars/NAME.xml if need be.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
wanted=$root/scripts/jars/$1.xml
folder=$root/target/jars/$1

if ! cmp -s "$wanted" "$folder/pom.xml"; then
    if ! command -v mvn >/dev/null; then
        cat >&2 <<'END'
This needs Maven and a JDK, 17 or later. Install them:
  macOS            brew install maven
  Debian, Ubuntu   sudo apt-get install maven default-jdk-headless
END
        exit 1
    fi
    echo "Fetching the jars of $1 into $folder" >&2
    rm -rf "$folder"
    mvn --batch-mode --quiet --file "$wanted" -DoutputDirectory="$folder" -DincludeScope=runtime \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >&2
    cp "$wanted" "$folder/pom.xml"
fi
echo "$folder"
