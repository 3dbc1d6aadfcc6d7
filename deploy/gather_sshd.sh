#!/bin/sh
# Usage: gather_sshd.sh FOLDER
# Copies OpenSSH's server with its libraries and their loader, to run from /opt/devcontainer in any image.
set -eu
mkdir -p "$1/bin" "$1/lib"
for program in /usr/sbin/sshd /usr/lib/openssh/sshd-*; do
    [ -x "$program" ] || continue
    cp "$program" "$1/bin"
    ldd "$program" | grep -o '/[^ ]*' | xargs cp -L -t "$1/lib"
done
loader=$(basename "$(patchelf --print-interpreter /usr/sbin/sshd)")
# Unlike a RUNPATH, an RPATH also holds for the libraries' own libraries, and comes before LD_LIBRARY_PATH.
patchelf --set-interpreter "/opt/devcontainer/lib/$loader" --force-rpath --set-rpath /opt/devcontainer/lib "$1"/bin/*
