#pragma once

#include "../common/cpu_tally.h"
#include "../ending/ending.h"
#include "tree.h"

namespace job {

// The CPU time of the members that have finished, given those that have not been reaped.
int64_t finishedCpuMicros(const std::vector<ProcessInfo>& members);

// Measures a tree from its members. A figure above its limit is never more than the tree really used.
class Meter {
 public:
  explicit Meter(double memoryLimit) : memoryLimit_(static_cast<int64_t>(memoryLimit)) {}

  // A kSampled event.
  ending::Event sample(Tree& tree);
  // The most that the tree is known to have held at once.
  int64_t peakBytes() const { return peakBytes_; }

 private:
  bool isAtRest() const;
  int64_t memoryOf(const std::vector<ProcessInfo>& members, int64_t sum, int64_t largest);

  const int64_t memoryLimit_;
  CpuTally tally_;
  int64_t peakBytes_ = 0;
  // The last sample that was read from the members, when that was, and the CPU time of each.
  ending::Event last_{ending::Event::Type::kSampled};
  Instant readAt_ = 0;
  std::vector<std::pair<pid_t, int64_t>> cpuTimes_;
  // The one before had the same times, so nobody forked unseen while the last was read.
  bool settled_ = false;
  // From the costly measure: what the cheap sum counted more than once, and until when that is trusted.
  int64_t sharedBytes_ = 0;
  Instant trustedUntil_ = 0;
  int64_t highestMeasuredSum_ = 0;
};

}  // namespace job
