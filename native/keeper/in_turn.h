#pragma once

#include <set>
#include <utility>

#include "tree.h"

namespace job {

// Sends the stop request member by member, and to nobody twice.
class InTurn {
 public:
  // Asks those whose parent has gone, or with `all` everybody who is left, but for the sorted pids in
  // `later`.
  void ask(Tree& tree, int signal, bool all, const std::vector<pid_t>& later = {});
  void spare(const ProcessInfo& member) { asked_.emplace(member.pid, member.startTime); }

 private:
  std::set<std::pair<pid_t, int64_t>> asked_;
  bool blind_ = false;
};

}  // namespace job
