#!/usr/bin/env bash
# Runs test/gvisor with Debian 13's runsc, since Debian 12's refuses subreapers. `--download` only fetches it.
# It needs root, and installs nothing.
set -euo pipefail
cd "$(dirname "$0")/../.."
export RUNSC=${CI_TOOLS:-$PWD/.cache}/gvisor/runsc

if [[ ! -x $RUNSC ]]; then
  (
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    # shellcheck disable=SC2016 # The placeholder is apt's own.
    echo "deb $(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p) trixie main" >sources.list
    mkdir -p lists/partial
    apt=(apt-get -q -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=-
      -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o Acquire::Languages=none)
    "${apt[@]}" update
    "${apt[@]}" download runsc
    dpkg-deb -x runsc_*.deb .
    install -D usr/bin/runsc "$RUNSC"
  )
fi
[[ ${1:-} != --download ]] || exit 0

node scripts/isolate.js jest --config test/gvisor/jest.config.js "$@"
