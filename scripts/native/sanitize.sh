#!/usr/bin/env bash
# Runs a soak on an addon and a keeper built with ASan and UBSan, and fails on any report. It needs dist/.
# Arguments go to test/soak/run.js.
source "$(dirname "$0")/common.sh"

build sanitized
reports=$out/reports
# Node has no sanitizer runtime of its own. Its name and folder depend on the distribution.
runtime=$(clang++ -print-file-name="libclang_rt.asan-$(uname -m).so")
[[ -f $runtime ]] || runtime=$(clang++ -print-file-name=libclang_rt.asan.so)

# sanitized FOLDER ARGUMENT...: runs node on the binaries in FOLDER. Fails if it does, or if there is a report.
sanitized() {
  local status=0
  rm -rf "$reports" && mkdir "$reports"
  # Leaks are the soak's to find: the leak checker cannot tell Node's own from the addon's.
  SPAWN_IN_JOB_BINARIES=$1 LD_PRELOAD=$runtime \
    ASAN_OPTIONS="log_path='$reports/host':detect_leaks=0:handle_abort=1" \
    UBSAN_OPTIONS="log_path='$reports/host':print_stacktrace=1" node "${@:2}" || status=$?
  find "$reports" -type f -exec cat {} + >&2
  [[ $status == 0 && -z $(ls "$reports") ]]
}

# expect_caught ADDON KEEPER TEXT: with these binaries, a run of one job must fail and say TEXT. The job's outcome
# is ignored, so only the report can give a faulty keeper away.
expect_caught() {
  local folder=$out/planted/pair
  mkdir -p "$folder"
  cp "$1" "$folder/spawn-in-job.node"
  cp "$2" "$folder/job-keeper"
  if sanitized "$folder" -e "require('./').spawnInJob('true', { env: {} })" 2>"$folder/log" ||
    ! grep -q "$3" "$folder/log"; then
    cat "$folder/log" >&2
    echo "A planted $3 went unreported with $1 and $2" >&2
    exit 1
  fi
}

for planted in 'address heap-buffer-overflow' 'undefined signed integer overflow'; do
  read -r fault text <<<"$planted"
  expect_caught "$bin/spawn-in-job.node" "$out/planted/keeper-$fault" "$text"
  expect_caught "$out/planted/addon-$fault.node" "$bin/job-keeper" "$text"
  echo "A planted $text is caught in the keeper and in the addon"
done

sanitized "$bin" test/soak/run.js --sanitized "$@"
echo "The sanitizers reported nothing"
