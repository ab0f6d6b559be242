#!/usr/bin/env bash
# Cross-builds the C programs of test/windows into .cache/, with the zig on PATH. Windows on arm64 runs them too.
set -euo pipefail
cd "$(dirname "$0")/../.."

mkdir -p .cache
for name in probe window; do
  zig cc -target x86_64-windows-gnu -Os -s -Wall -Werror "test/windows/$name.c" -o ".cache/$name.exe"
done
zig cc -target x86_64-windows-gnu -Os -s -Wall -Werror -shared test/windows/packaged.c -o .cache/packaged.dll
