#!/bin/sh
# Checks for the programs that tests run `mr` against, and fetches an S3 server into target/servers.
set -eu
cd "$(dirname "$0")/.."

for program in curl fish groff ip ssh sshd systemd-analyze zsh; do
    if ! PATH=$PATH:/usr/sbin command -v $program >/dev/null; then
        echo "The tests need $program. On Debian:" >&2
        echo "  apt-get install curl fish groff-base iproute2 openssh-client openssh-server systemd zsh" >&2
        exit 1
    fi
done

[ -x target/servers/bin/weed ] && exit
for conda in micromamba mamba conda; do
    command -v $conda >/dev/null || continue
    echo "Fetching SeaweedFS with $conda into target/servers" >&2
    $conda create --yes --quiet --prefix "$PWD/target/servers" \
        --override-channels --channel conda-forge seaweedfs=4.18
    exit
done
echo "The tests of s3:// need SeaweedFS. Install micromamba, mamba or conda, which fetch it." >&2
exit 1
