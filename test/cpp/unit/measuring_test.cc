#include "check.h"
#include "common/cpu_tally.h"
#include "common/labelled.h"

using namespace job;

namespace {

ProcessInfo having(int pid, int64_t startTime, int64_t cpuMicros) {
  ProcessInfo member;
  member.pid = pid;
  member.startTime = startTime;
  member.cpuMicros = cpuMicros;
  return member;
}

}  // namespace

TEST("a label counts only at the start of a line, and each time") {
  CHECK(sumOf("Pss:", "Pss:\t 3 kB\nSwapPss: 50 kB\nName: Pss: 7\nPss: 4") == 7);
  CHECK(sumOf("oom ", "oom_kill 2\noom 0\n") == 0);
  CHECK(sumOf("", "12\n") == 12);
  CHECK(!sumOf("", "max\n"));
  CHECK(!sumOf("Pss:", "Pss:"));
}

TEST("no amount overflows a sum, or takes from it") {
  CHECK(sumOf("Pss:", "Pss: 9223372036854775807\nPss: 9223372036854775807") == kMostAmount);
  CHECK(sumOf("Pss:", "Pss: 5\nPss: -9") == 5);
}

TEST("a member's time stays counted, and once, whether it goes, comes back or passes on its pid") {
  CpuTally tally;
  CHECK(tally.add({having(5, 1, 10), having(6, 1, 20)}) == 30);
  CHECK(tally.add({having(5, 1, 15)}) == 35);
  CHECK(tally.add({having(6, 1, 21)}) == 36);
  CHECK(tally.add({having(6, 2, 4)}) == 40);
}
