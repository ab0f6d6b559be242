#include "in_turn.h"

namespace job {

void InTurn::ask(Tree& tree, int signal, bool all) {
  if (blind_) return;
  std::vector<ProcessInfo> members = tree.members();
  // Members that cannot be listed have no order.
  blind_ = members.empty() && asked_.empty();
  blind_ ? tree.stop(signal) : ask(std::move(members), signal, all);
}

void InTurn::ask(std::vector<ProcessInfo> members, int signal, bool all) {
  const auto running = ofRunning(members, &ProcessInfo::pid);
  for (const ProcessInfo& keeper : takeNestedJobs(members).keepers) members.push_back(keeper);
  for (const ProcessInfo& member : members) {
    if (!member.runs() || (!all && running.count(member.ppid) > 0)) continue;
    if (!asked_.emplace(member.pid, member.startTime).second) continue;
    signalIfSame(member.pid, member.startTime, {isKeeper(member) ? SIGTERM : signal, true});
  }
}

}  // namespace job
