#!/usr/bin/env bash
# Runs every quick check of the sources, and fails if any of them does.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
PATH=$PWD/node_modules/.bin:$PATH

failed=()
check() { "$@" || failed+=("$1"); }

clang_format() {
  git ls-files -z --cached --others --exclude-standard '*.c' '*.cc' '*.h' | xargs -0 clang-format --dry-run --Werror
}

check tsc --noEmit
check oxlint --type-aware --deny-warnings
check prettier --check --log-level warn .
check clang_format

((${#failed[@]} == 0)) || {
  echo "lint failed: ${failed[*]}" >&2
  exit 1
}
