#!/usr/bin/env bash
# enter.sh CACHE PROJECT PROGRAM...: runs a Windows program in the chroot. test.sh calls it in new namespaces.
set -euo pipefail
cache=$1 project=$2 root=$1/root
shift 2

mkdir -p "$root"/{drive,opt/node}
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount -t tmpfs tmpfs "$root/tmp"
mount --bind "$cache/node" "$root/opt/node"

# A copy on a drive of its own works wherever the checkout lies: Wine shows a mount point within a drive as a junction,
# which Jest's resolver cannot follow. It has no build/, which is for Linux and which the loader would prefer.
mount -t tmpfs tmpfs "$root/drive"
copy=$root/drive/project
mkdir "$copy"
cd "$project"
cp -aH --parents package.json jest.config.js benchmarks/windows dist docs examples node_modules prebuilds/win32-x64 \
  scripts/windows .cache/*.{exe,dll} "$copy"
tar -c --exclude=node_modules test | tar -x -C "$copy"
cp -a "$cache/node_modules" "$copy"

# Wine's programs hang when their server dies, so its end is the run's too, with a status of its own.
# shellcheck disable=SC2016 # The shell inside the chroot expands these.
session='
  cd /drive/project && wineserver --persistent || exit
  wineserver --wait & server=$!
  wine "$@" & program=$!
  wait -n -p first $server $program
  status=$?
  [[ $first == "$program" ]] || { echo "wineserver has died"; exit 75; }
  wineserver --kill
  wait $server
  exit $status'

# node.exe cannot write to a Unix pipe, so its output goes through a file.
output=$root/tmp/output
: >"$output"
mkdir -p "$root/root/.wine"
# Wine makes its own drives only if it also makes their folder, in its first run.
drives=$root/root/.wine/dosdevices
if [[ -d $drives ]]; then ln -sfn /drive "$drives/p:"; fi
env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 CI="${CI-}" WINEDEBUG=-all WINEPATH='Z:\opt\node' \
  WINEDLLOVERRIDES='mscoree,mshtml,winewayland.drv,winex11.drv,winemenubuilder.exe=' \
  chroot "$root" bash -c "$session" session "$@" </dev/null >>"$output" 2>&1 &
tail --follow --lines=+1 --sleep-interval=0.2 --pid=$! "$output"
wait $!
