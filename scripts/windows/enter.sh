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
# Only if it is a link to elsewhere: Wine shows a mount point as a junction, which Jest's resolver cannot follow.
[[ $modules == "$project"/* ]] || share "$modules" "$modules"
# Above every folder, so Node finds Jest's resolver without a change to the project's node_modules.
share "$cache/node_modules" /node_modules
share "$cache/node" /opt/node
# The loader prefers a local build to the prebuilt one, and that build is for Linux.
if [[ -d $project/build ]]; then mount -t tmpfs tmpfs "$root$project/build"; fi

# Wine's programs hang when their server dies, so its end is the run's too.
# shellcheck disable=SC2016 # The shell inside the chroot expands these.
session='
  cd "$0" && wineserver --persistent || exit
  wineserver --wait & server=$!
  wine "$@" & program=$!
  wait -n -p first $server $program
  status=$?
  [[ $first == "$program" ]] || { echo "wineserver has died"; exit 1; }
  wineserver --kill
  wait $server
  exit $status'

# node.exe cannot write to a Unix pipe, so its output goes through a file.
output=$root/tmp/output
: >"$output"
mkdir -p "$root/root/.wine"
env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 WINEDEBUG=-all WINEPATH='Z:\opt\node' \
  WINEDLLOVERRIDES='mscoree,mshtml,winewayland.drv,winex11.drv,winemenubuilder.exe=' \
  chroot "$root" bash -c "$session" "$project" "$@" </dev/null >>"$output" 2>&1 &
tail --follow --lines=+1 --sleep-interval=0.2 --pid=$! "$output"
wait $!
