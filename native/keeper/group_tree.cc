#include "group_tree.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "outliving.h"

namespace job {
namespace {

constexpr int64_t kLongestBetweenLooks = 250 * kMicrosPerMs;

bool anyRuns(const std::vector<ProcessInfo>& members) {
  return std::any_of(members.begin(), members.end(), [](const ProcessInfo& member) { return member.runs(); });
}

}  // namespace

GroupTree::GroupTree(pid_t root, bool terminal, Membership membership, Witness& witness)
    : root_(root), rootLeadsGroup_(!terminal), witness_(witness), membership_(std::move(membership)) {
  // Not every way to list processes shows a root that is a zombie by the first look.
  if (const auto process = forks_.works() ? os::readProcess(root) : std::nullopt)
    membership_.remember(*process);
}

Tree::News GroupTree::collect() {
  News news;
  siginfo_t exit{};
  // The root stays unreaped until the end, so that its group id cannot be reused.
  if (!rootExited_) waitid(P_PID, static_cast<id_t>(root_), &exit, WEXITED | WNOHANG | WNOWAIT);
  if (exit.si_code == CLD_TRAPPED) os::releaseTracee(root_, exit.si_status);
  if (exit.si_code == CLD_EXITED || exit.si_code == CLD_KILLED || exit.si_code == CLD_DUMPED) {
    rootExited_ = true;
    // macOS hands on all that was given to `exit`.
    news.rootExit = exit.si_code == CLD_EXITED ? Exit{exit.si_status & 0xff, 0} : Exit{0, exit.si_status};
    if (!sparesOutliving()) witness_.dismiss();
    lookingSince_ = now();
  }
  const bool forked = forks_.takeDue();
  // Only the root's exit is an event. The others must be looked for.
  if (rootExited_) {
    const auto members = snapshot();
    news.empty = members && !anyRuns(*members);
    if (news.empty) {
      waitpid(root_, nullptr, 0);
      witness_.dismiss();
    }
    lookLater();
  } else if (forked) {
    snapshot();
  }
  return news;
}

std::optional<GroupTree::Members> GroupTree::snapshot() {
  const std::clock_t began = std::clock();
  auto members = membership_.look();
  if (members) forks_.follow(*members, (std::clock() - began) * (kMicrosPerSecond / CLOCKS_PER_SEC));
  const auto isOutsider = [this](const ProcessInfo& member) {
    return member.pid == witness_.pid() || isSpared(member.pid);
  };
  if (members) members->erase(std::remove_if(members->begin(), members->end(), isOutsider), members->end());
  return members;
}

void GroupTree::send(const Members& members, Signal signal, const Members& spared) const {
  std::set<pid_t> shared;
  for (const ProcessInfo& process : spared) shared.insert(process.pgid);
  const bool toRootGroup = rootLeadsGroup_ && shared.count(root_) == 0;

  std::set<pid_t> reached;
  const auto isCovered = [&](pid_t group) {
    return reached.count(group) > 0 || (toRootGroup && group == root_);
  };
  for (const ProcessInfo& member : members) {
    // A shell's new child can have left its group since the look. Only KILL is sent again, and can miss it.
    if (!member.runs() || (signal.number == SIGKILL && isCovered(member.pgid))) continue;
    const os::ProcessHandle handle(member.pid);
    const auto current = os::readProcess(member.pid);
    if (!current || current->startTime != member.startTime || isCovered(current->pgid)) continue;
    const pid_t group = current->pgid;
    if (!membership_.ownsSession(current->sid) || group == getpid() || shared.count(group) > 0) {
      signal.to(handle);
    } else if (reached.insert(group).second) {
      signal.toGroup(group);
    }
  }
  // The root's group goes last: until then its members are the evidence for the others.
  if (toRootGroup) {
    signal.toGroup(root_);
  } else if (members.empty()) {
    signal.toChild(root_);
  }
}

void GroupTree::stop(int signal) {
  Members own = members();
  // KILL leaves a nested job no grace to keep.
  const auto [keepers, nested] = signal == SIGKILL ? NestedJobs{} : takeNestedJobs(own);
  for (const ProcessInfo& keeper : keepers) signalIfSame(keeper.pid, keeper.startTime, {SIGTERM, true});
  // A group with a stopped member is sent HUP when the root's death orphans it, before TERM can be handled.
  const auto isStopped = [](const ProcessInfo& member) { return member.state == 'T'; };
  if (std::any_of(own.begin(), own.end(), isStopped)) send(own, {SIGCONT}, nested);
  send(own, {signal, true}, nested);
  if (!rootExited_) return;
  lookingSince_ = now();
  lookLater();
}

void GroupTree::broadcast(int signal) {
  Members all = members();
  all.erase(std::remove_if(all.begin(), all.end(), isKeeper), all.end());
  send(all, {signal});
}

void GroupTree::kill() {
  send(members(), {SIGKILL});
  if (!std::exchange(killing_, true)) lookingSince_ = now();
  lookLater();
}

std::vector<ProcessInfo> GroupTree::members() { return snapshot().value_or(Members{}); }

void GroupTree::lookLater() {
  nextLook_ = now() + std::clamp((now() - lookingSince_) / 2, kMicrosPerMs, kLongestBetweenLooks);
}

}  // namespace job
