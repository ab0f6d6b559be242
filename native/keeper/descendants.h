#pragma once

#include <set>
#include <vector>

#include "lineage.h"

namespace job {

// What to do about the keeper of a job inside this one.
enum class Nested { kTreatAlike, kSpareKeeper, kLeaveToKeeper };

// The keeper's descendants at one moment, parents before children. They are listed before any is signalled,
// so that what a signal handler starts is not among them.
class Descendants {
 public:
  // `group`, unless 0, is known to be the job's, and is signalled in one call.
  Descendants(Nested nested, pid_t group, pid_t except = 0);

  // Signals each of them once.
  void send(Signal signal);
  std::vector<ProcessInfo> describe() const;

 private:
  struct Node {
    pid_t pid = 0;
    pid_t pgid = 0;
    bool isKeeper = false;
    bool isDead = false;
  };

  void add(const std::vector<pid_t>& pids);
  void expand(size_t index);
  bool takeWholeGroup(const Node& last);

  Lineage lineage_;
  Nested nested_;
  pid_t group_;
  // The number of nodes from which `takeWholeGroup` tries.
  size_t nextTryAt_ = 8;
  std::vector<Node> nodes_;
  std::set<pid_t> seen_;
};

}  // namespace job
