#pragma once

#include "../../common/cpu_tally.h"
#include "../../ending/ending.h"
#include "job.h"

namespace job {

// The limits of a Job Object. The kernel refuses what would pass them, and ends nobody: that is left to the
// ending, which hears of it from here.
class Limits {
 public:
  // It does nothing for a plan without limits, and tells one that has some how many cores there are.
  OsError impose(const Job& job, ending::Plan& plan);
  // A kRefused event, if the kernel has told of one. It tells only the process that imposed the limits.
  std::optional<ending::Event> refusal(const Job& job, const ending::Amounts& limits);
  // That, or else a kSampled one.
  ending::Event sample(const Job& job, const ending::Amounts& limits);

 private:
  Handle port_;
  CpuTally tally_;
};

}  // namespace job
