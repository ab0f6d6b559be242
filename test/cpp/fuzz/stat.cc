#include <string>

#include "fuzz.h"
#include "linux/proc_text.h"

static void fuzz(std::string_view input) {
  constexpr job::ProcUnits kLargestUnits{1000000, 65536};
  if (const auto info = job::parseStat(input, kLargestUnits)) {
    REQUIRE(info->pid > 0 && info->cpuMicros >= 0 && info->reapedCpuMicros >= 0 && info->residentBytes >= 0);
    REQUIRE(info->name.find('\0') == std::string::npos);
  }
  // A process chooses its own name, and must not be able to choose its parent with it.
  const std::string line = "42 (" + std::string(input) + ") S 7 8 9 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 99 0 0\n";
  const auto named = job::parseStat(line, kLargestUnits);
  REQUIRE(named && named->pid == 42 && named->ppid == 7 && named->startTime == 99);
  REQUIRE(named->name.size() == input.size());
}
