#!/usr/bin/env bash
# Runs the tests against a real agent, on Linux. Only the installation uses the network.
set -euo pipefail
cd "$(dirname "$0")/../.."

version=0.72.0
prefix=$PWD/.cache/gemini-$version
export GEMINI=$prefix/node_modules/.bin/gemini
if [[ ! -x $GEMINI ]]; then
  mkdir -p "$prefix"
  npm install --prefix "$prefix" --no-audit --no-fund --ignore-scripts "@google/gemini-cli@$version"
fi

offline=(unshare -n)
[[ $(id -u) == 0 ]] || offline+=(-r)
exec "${offline[@]}" node_modules/.bin/jest --roots test/agents --testPathIgnorePatterns /node_modules/ -i "$@"
