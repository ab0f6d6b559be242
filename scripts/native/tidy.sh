#!/usr/bin/env bash
# Runs clang-tidy on every C++ source of the Linux binaries. Any finding fails.
source "$(dirname "$0")/common.sh"

need clang-tidy
configure
printf '%s\0' .cache/unified/*-tidy-linux-*.cc |
  xargs -0 -n 1 -P "$cores" clang-tidy --quiet -p "$out" 2>&1 | sed '/ warnings\? generated\.$/d'
echo "clang-tidy found nothing"
