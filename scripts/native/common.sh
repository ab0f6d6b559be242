# Sourced by the scripts beside it. They share one build, under ASan and UBSan.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

out=$PWD/build-checks
bin=$out/Debug
cores=$(getconf _NPROCESSORS_ONLN)

need() {
  for program; do
    command -v "$program" >/dev/null && continue
    echo "$program is missing. On Debian: apt-get install cmake clang clang-tidy libclang-rt-dev llvm" >&2
    exit 1
  done
}

# Configuring every time picks up new source files.
configure() {
  need cmake clang++
  npx --no-install cmake-js configure --log-level error --debug --out "$out" \
    --cc clang --cxx clang++ --CDJOB_CHECKS=ON >/dev/null
}

build() {
  configure
  cmake --build "$out" --parallel "$cores" --target "$1"
}
