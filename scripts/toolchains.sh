#!/bin/sh
# Fetches the compilers of Python, JavaScript, AssemblyScript, C and Zig jobs, and leaves their
# commands in target/toolchains/bin. Go and Node.js are the machine's own.
set -eu
cd "$(dirname "$0")/.."
pins=scripts/toolchains
tools=target/toolchains

if ! { go version && npm --version; } >/dev/null 2>&1; then
    cat >&2 <<'END'
This needs Go 1.27 or later, and Node.js 26 or later with npm. Install them:
  macOS       brew install go node
  elsewhere   https://go.dev/dl and https://nodejs.org/download
END
    exit 1
fi

scripts/python-tools.sh $tools/python $pins/requirements.txt

if ! cmp -s $pins/package-lock.json $tools/installed.json; then
    echo "Installing $pins/package.json into $tools" >&2
    cp $pins/package.json $pins/package-lock.json $tools
    npm ci --prefix $tools --ignore-scripts --no-audit --no-fund --loglevel error >&2
    cp $pins/package-lock.json $tools/installed.json
fi

mkdir -p $tools/bin
ln -sf ../python/bin/componentize-py $tools/bin/
ln -sf ../python/bin/python-zig $tools/bin/zig
for command in asc biome componentize-qjs tsc; do
    ln -sf ../node_modules/.bin/$command $tools/bin/
done
