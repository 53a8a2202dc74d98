#!/bin/sh
# Runs a command where loopback is the only network, and ends whatever it leaves running. Linux only.
set -eu
[ "$(id -u)" = 0 ] || as_root=--map-root-user
# The inner shell stays as process 1, which must reap the orphans.
exec unshare ${as_root:-} --net --pid --fork --kill-child --mount-proc \
    sh -c 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit $?' sh "$@"
