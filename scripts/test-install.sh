#!/bin/sh
# Usage: test-install.sh tarball|git...
# Installs mr outside the checkout as a user would, and uses it there. `git` installs the last commit.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'if [ -d "$work/home/cluster" ]; then mr cluster destroy --yes; fi; rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
PATH=$work/prefix/bin:$PATH
export MR_HOME="$work/home"
unset MR_TOKEN
# Dependencies that have been compiled already are not compiled again.
export CARGO_TARGET_DIR="$project/target"

from_tarball() {
    tar -xzf "$project/$("$project/scripts/dist.sh")" -C "$work/prefix" --strip-components 1
    share=$work/prefix/share
    for file in man/man1/mr-cluster-up.1 bash-completion/completions/mr zsh/site-functions/_mr; do
        test -s "$share/$file"
    done
    counts_words "$share/mr/jobs/wordcount.wasm"
    sed "s|/usr/local|$work/prefix|" "$share/mr/mr.service" >mr.service
    complaints=$(systemd-analyze verify --man=no "$PWD/mr.service" 2>&1)
    expect "" "$(echo "$complaints" | grep mr.service)"
}

from_git() {
    # The project's own crates are compiled anew, which is quick without optimising.
    for manifest in "$project"/cli/Cargo.toml "$project"/cluster/*/Cargo.toml "$project"/host/*/Cargo.toml; do
        echo "profile.release.package.$(grep -m 1 '^name' "$manifest" | cut -d '"' -f 2).opt-level = 0"
    done >quick.toml
    # Cargo leaves that binary in the target folder too.
    cp -p "$CARGO_TARGET_DIR/release/mr" optimised
    status=0
    cargo install --quiet --locked --git "file://$project" mr-cli --root "$work/prefix" \
        --config "$PWD/quick.toml" || status=$?
    mv -f optimised "$CARGO_TARGET_DIR/release/mr"
    return $status
}

builds_and_runs_a_job() {
    expect "$work/prefix/bin/mr" "$(command -v mr)"
    mr new words --lang rust
    CARGO_TERM_QUIET=true mr build words
    counts_words words/words.wasm
    mr cluster up --local 3 --config "$project/dist/node.toml"
    counts_words words/words.wasm
    expect 1 "$(mr job ls | grep -c words)"
    mr cluster destroy --yes
}

counts_words() {
    expect "$(printf 'a\t1\nb\t2')" "$(echo b a b | mr submit "$1" --input - | sort)"
}

expect() {
    [ "$1" = "$2" ] && return
    echo "expected '$1', not '$2'" >&2
    exit 1
}

for source in "$@"; do
    cd "$work"
    rm -rf desk home prefix
    mkdir desk prefix
    cd desk
    "from_$source"
    builds_and_runs_a_job
    echo "mr works when it is installed from $source"
done
