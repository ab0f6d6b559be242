#!/usr/bin/env bash
# Runs every quick check of the sources, and fails if any of them does.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
PATH=$PWD/node_modules/.bin:$PATH

failed=()
check() { "$@" || failed+=("$1"); }

# Walking the tree instead would also enter the caches.
files() { git ls-files -z --cached --others --exclude-standard "$@"; }
layout() { files | xargs -0 prettier --check --ignore-unknown --log-level warn; }
c_layout() { files '*.c' '*.cc' '*.h' | xargs -0 clang-format --dry-run --Werror; }

check tsc --noEmit
check oxlint --type-aware --deny-warnings
check layout
check c_layout

((${#failed[@]} == 0)) || {
  echo "lint failed: ${failed[*]}" >&2
  exit 1
}
