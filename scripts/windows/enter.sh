#!/usr/bin/env bash
# enter.sh CACHE PROJECT PROGRAM...: runs a Windows program in the chroot. test.sh calls it in new namespaces.
set -euo pipefail
cache=$1 project=$2 root=$1/root
shift 2

share() {
  mkdir -p "$root$2"
  mount --bind "$1" "$root$2"
}

mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount -t tmpfs tmpfs "$root/tmp"
share "$project" "$project"
modules=$(realpath "$project/node_modules")
share "$modules" "$modules"
# Above every folder, so Node finds Jest's resolver without a change to the project's node_modules.
share "$cache/node_modules" /node_modules
share "$cache/node" /opt/node
share "$project/prebuilds/win32-x64" /opt/binaries

# node.exe cannot write to a Unix pipe, so its output goes through a file.
output=$root/tmp/output
: >"$output"
env -i PATH="$PATH:/usr/bin" HOME=/root LANG=C.UTF-8 WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' \
  WINEPATH='Z:\opt\node' SPAWN_IN_JOB_BINARIES='Z:\opt\binaries' \
  chroot "$root" sh -c 'cd "$0" && wine "$@"; status=$?; wineserver --kill; wineserver --wait; exit $status' \
  "$project" "$@" </dev/null >>"$output" 2>&1 &
tail --follow --lines=+1 --sleep-interval=0.2 --pid=$! "$output"
wait $!
