#include "in_turn.h"

namespace job {

void InTurn::ask(Tree& tree, int signal, bool all, const std::vector<pid_t>& later) {
  if (blind_) return;
  std::vector<ProcessInfo> members = tree.members();
  // Members that cannot be listed have no order.
  blind_ = members.empty() && asked_.empty();
  if (blind_) return tree.stop(signal);

  const auto running = ofRunning(members, &ProcessInfo::pid);
  for (const ProcessInfo& keeper : takeNestedJobs(members).keepers) members.push_back(keeper);
  for (const ProcessInfo& member : members) {
    if (!member.runs() || (!all && running.count(member.ppid) > 0)) continue;
    if (std::binary_search(later.begin(), later.end(), member.pid)) continue;
    if (!asked_.emplace(member.pid, member.startTime).second) continue;
    signalIfSame(member.pid, member.startTime, {isKeeper(member) ? SIGTERM : signal, true});
  }
}

}  // namespace job
