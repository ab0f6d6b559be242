#!/usr/bin/env bash
# Runs clang-tidy on every C++ source of the Linux binaries. Any finding fails.
source "$(dirname "$0")/common.sh"

need clang-tidy
configure
for binary in addon keeper; do node native/sources.js "$binary" linux; done | sort -u |
  xargs -n 1 -P "$cores" clang-tidy --quiet -p "$out" 2>&1 | sed '/ warnings\? generated\.$/d'
echo "clang-tidy found nothing"
