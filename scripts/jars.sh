#!/bin/sh
# Usage: jars.sh checkstyle|hadoop|hdfs|spark
# Prints a folder of that system's jars, fetching those of scripts/jars/NAME.xml if need be.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
wanted=$root/scripts/jars/$1.xml
folder=$root/target/jars/$1

# Takes a command, and the oldest version of it that will do.
has() {
    version=$("$1" --version 2>/dev/null | grep -Eo '[0-9][0-9.]*' | head -n 1)
    printf '%s\n' "$2" "$version" | sort -CV
}

if ! cmp -s "$wanted" "$folder/pom.xml"; then
    if ! has javac 25 || ! has mvn 3.10; then
        cat >&2 <<'END'
This needs JDK 25 and Maven 3.10, or later ones. Install them:
  macOS   brew install openjdk maven
  Linux   from https://adoptium.net and https://maven.apache.org
END
        exit 1
    fi
    echo "Fetching the jars of $1 into $folder" >&2
    rm -rf "$folder"
    mvn --batch-mode --quiet --file "$wanted" -DoutputDirectory="$folder" -DincludeScope=runtime \
        org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies >&2
    cp "$wanted" "$folder/pom.xml"
fi
echo "$folder"
