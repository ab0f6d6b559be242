#include "lineage.h"

#include <sys/wait.h>

#include <csignal>
#include <set>

namespace job {
namespace {

constexpr pid_t kHighestPid = 1 << 22;

bool isOwnChild(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

bool Lineage::isOwnZombie(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         info.si_pid == pid && info.si_code != CLD_TRAPPED;
}

Lineage::Lineage() : self_(getpid()), source_(Source::kChildrenFiles) {
  static const bool kCanListChildren = os::canListChildren();
  if (kCanListChildren) return;
  const auto table = os::readProcessTable();
  source_ = table ? Source::kTable : Source::kNone;
  if (!table) return;
  for (const ProcessInfo& process : *table) childrenInTable_[process.ppid].push_back(process.pid);
}

std::vector<pid_t> Lineage::childrenOf(pid_t pid) {
  return source_ == Source::kChildrenFiles ? os::listChildren(pid) : childrenInTable_[pid];
}

std::vector<pid_t> Lineage::ownChildren() {
  if (source_ != Source::kNone) return childrenOf(self_);
  // `waitid` tells of any pid whether it is a child, and a pid that is in use is seldom far above the
  // keeper's. A search that finds nobody widens the next.
  static pid_t reach = 1 << 15;
  std::vector<pid_t> children;
  for (pid_t step = -reach; step <= reach; step++) {
    const pid_t pid = self_ + step;
    if (pid > 1 && pid <= kHighestPid && isOwnChild(pid)) children.push_back(pid);
  }
  if (children.empty()) reach = std::min(reach * 4, kHighestPid);
  return children;
}

std::optional<std::vector<pid_t>> Lineage::allInGroup(pid_t group, size_t most) {
  const auto pids = source_ == Source::kChildrenFiles ? os::listPids(most) : std::nullopt;
  const auto keeper = pids ? describe(self_) : std::nullopt;
  if (!keeper) return std::nullopt;
  std::vector<pid_t> members;
  // A descendant's session was made by the keeper or by a descendant, so one stranger rules out a whole
  // session. Session 0 is the kernel's, or was made outside this pid namespace.
  std::set<pid_t> foreign{0};
  for (const pid_t pid : *pids) {
    if (getpgid(pid) == group) {
      members.push_back(pid);
    } else if (pid != self_ && foreign.count(getsid(pid)) == 0) {
      const auto process = describe(pid);
      if (!process) continue;
      // Twice, since the death of an ancestor can break the chain once.
      if (process->startTime >= keeper->startTime && (descends(pid) || descends(pid))) return std::nullopt;
      // If it has gone meanwhile, it may have been a descendant.
      if (getsid(pid) == process->sid) foreign.insert(process->sid);
    }
  }
  return members;
}

std::optional<ProcessInfo> Lineage::describe(pid_t pid) const {
  return source_ == Source::kNone ? std::nullopt : os::readProcess(pid);
}

void Lineage::send(pid_t pid, Signal signal) {
  if (isOwnChild(pid)) {
    signal.toChild(pid);
    return;
  }
  const os::ProcessHandle handle(pid);
  // A parent that dies under the check breaks the chain, but then the process has a new parent to try.
  constexpr int kAttempts = 3;
  for (int attempt = 0; attempt < kAttempts; attempt++) {
    if (!descends(pid)) continue;
    signal.to(handle);
    return;
  }
}

// Follows parents up to the keeper, or to a process that is proven already.
bool Lineage::descends(pid_t pid) {
  std::vector<std::pair<pid_t, int64_t>> chain;
  for (pid_t current = pid;;) {
    const auto process = describe(current);
    // A parent younger than its child is a stranger with a reused pid.
    if (!process || (!chain.empty() && process->startTime > chain.back().second)) return false;
    chain.emplace_back(current, process->startTime);
    current = process->ppid;
    if (current == self_ || isOwnChild(current) || isStillProven(current)) break;
    if (current <= 1 || chain.size() > kHighestPid) return false;
  }
  for (const auto& [member, startTime] : chain) proven_[member] = startTime;
  return true;
}

bool Lineage::isStillProven(pid_t pid) const {
  const auto known = proven_.find(pid);
  if (known == proven_.end()) return false;
  const auto process = describe(pid);
  return process && process->startTime == known->second;
}

}  // namespace job
