#pragma once

#include <set>
#include <utility>

#include "tree.h"

namespace job {

// Sends the stop request member by member, and to nobody twice.
class InTurn {
 public:
  // Asks those whose parent has gone, or with `all` everybody who is left.
  void ask(Tree& tree, int signal, bool all);
  void ask(std::vector<ProcessInfo> members, int signal, bool all);
  void spare(const ProcessInfo& member) { asked_.emplace(member.pid, member.startTime); }

 private:
  std::set<std::pair<pid_t, int64_t>> asked_;
  bool blind_ = false;
};

}  // namespace job
