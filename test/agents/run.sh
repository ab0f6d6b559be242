#!/usr/bin/env bash
# Runs the tests against real agents, on Linux. Only the installation uses the network.
set -euo pipefail
cd "$(dirname "$0")/../.."

# provide NAME VERSION PACKAGE [FLAG...] prints the path of the agent's program.
provide() {
  local prefix=$PWD/.cache/$1-$2
  if [[ ! -x $prefix/node_modules/.bin/$1 ]]; then
    mkdir -p "$prefix"
    npm install --prefix "$prefix" --no-audit --no-fund --ignore-scripts "$3@$2" "${@:4}" >&2 || return
  fi
  echo "$prefix/node_modules/.bin/$1"
}

# The package's install script would only put its platform's binary in the place of a stub.
CLAUDE=$(provide claude 2.1.358 @anthropic-ai/claude-code)
CLAUDE=$(echo "${CLAUDE%/.bin/*}"/@anthropic-ai/claude-code-linux-*/claude)
CODEX=$(provide codex 0.177.3 @openai/codex)
GEMINI=$(provide gemini 0.72.0 @google/gemini-cli)
QWEN=$(provide qwen 0.24.4 @qwen-code/qwen-code --omit=optional)
# Qwen needs Node 22.
QWEN_NODE=$(node -p "require('./test/runtimes/provision').RUNTIMES['Node 22']()[0]")
export CLAUDE CODEX GEMINI QWEN QWEN_NODE

offline=(unshare -n)
[[ $(id -u) == 0 ]] || offline+=(-r)
# The namespace's own loopback is for the scripted model.
# shellcheck disable=SC2016
exec "${offline[@]}" sh -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' sh \
  node_modules/.bin/jest --roots test/agents --testPathIgnorePatterns /node_modules/ -i "$@"
