#!/usr/bin/env bash
# Fuzzes each C++ parser: fuzz.sh [seconds for each, 4] [seed, 1]
# An input that fails is left in build-checks/fuzz/, and the target replays it if given its path.
source "$(dirname "$0")/common.sh"

seconds=${1:-4}
seed=${2:-1}
build fuzzers

# Well-formed inputs, so that mutation starts past the first checks: samples TARGET, in the target's corpus.
samples() {
  case $1 in
    frames) printf '\2\5\0\0\0kill\0\0\0\0\0' >1 ;;
    attach)
      printf '%b\n' '0attach\x00version=1\x00key=k3y\x00' '0await\x00offset=0\x00' 'aoutput' '0stop\x00graceMs=1\x00' >1
      printf '%b\n' '1feed\x00version=1\x00key=k3y\x00' '1input\x00a' '1resize\x00columns=9\x00rows=9\x00' '1end-input\x00' >2
      printf '%b\n' '2members\x00version=1\x00key=k3y\x00' '~lost' 'sW12 7\x00\x00' 'C\x05\x00\x00\x00kill\x00' >3
      ;;
    fields)
      printf '%s\0' stop reason=abort graceMs=2000 confirmMs=10 >1
      printf '%s\0' set-timeout timeoutMs=50 >2
      printf '%s\0' amend onHostExit=continue lingerMs=1 stopOrder=parents-first processes=2 >3
      ;;
    plan)
      printf '%s\0' spawn mechanism=subreaper leftovers=stop graceMs=2000 uid=1 cwd=/ file=sh arg=sh env=PATH=/a::b >1
      printf '%s\0' spawn lingerMs=1 stopOrder=all memoryBytes=9 cpuMs=9 ptyMaster=4 cgroup=/c stdio=11m file=/s arg= >2
      ;;
    stat) cat /proc/self/stat >1 ;;
    status) cat /proc/self/status >1 ;;
    amounts) printf 'Pss: 4611686018427387904 kB\nPss_File: 2 kB\nusage_usec 12\nmax\n' >1 ;;
    argv) printf '\2\0\0\0/bin/sh\0sh\0-c\0A=1\0' >1 ;;
    sockets)
      echo '0: 0100007F:1F90 00000000:0000 0A 0:0 00:0 0 0 0 71 1' >1
      printf '0: %032d:1F90 %032d:0000 0A 0:0 00:0 0 0 0 72 1\n' 1 0 >2
      printf 'socket:[71]' >3
      ;;
    children) printf '12 345 6789 ' >1 ;;
    *) echo "The target $1 has no sample" >&2 && return 1 ;;
  esac
}

for source in test/cpp/fuzz/*.cc; do
  name=$(basename "$source" .cc)
  corpus=$out/fuzz/$name
  mkdir -p "$corpus"
  (cd "$corpus" && samples "$name")
  if ! "$bin/fuzz-$name" -seed="$seed" -max_total_time="$seconds" -timeout=10 \
    -artifact_prefix="$corpus-" "$corpus" 2>"$corpus.log"; then
    tail -n 60 "$corpus.log" >&2
    exit 1
  fi
  echo "$name: $(tail -n 1 "$corpus.log")"
done
