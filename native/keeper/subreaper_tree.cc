#include "subreaper_tree.h"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "descendants.h"
#include "outliving.h"

namespace job {
namespace {

// How long killed children get to die before the keeper reaches past them; it doubles while that does not
// help.
constexpr int64_t kFirstPatienceMs = 10;
constexpr int64_t kLastPatienceMs = 1000;

// Members can make orphans faster than the keeper reaps them, and must not keep it from its clocks and its
// host.
constexpr int64_t kReapingTurnMs = 10;
constexpr int kReapsPerLookAtClock = 64;

constexpr Signal kKill{SIGKILL};

}  // namespace

Tree::News SubreaperTree::collect() {
  News news;
  const Instant turnEnd = afterMs(kReapingTurnMs);
  for (int count = 1;; count++) {
    zombiesWait_ = count % kReapsPerLookAtClock == 0 && now() >= turnEnd;
    if (zombiesWait_) return news;
    int status = 0;
    std::optional<std::string> name;
    const pid_t pid = reapOne(status, name);
    if (pid <= 0) {
      news.empty = pid < 0 ? errno == ECHILD : hasOnlyOutsiders();
      if (news.empty) witness_.dismiss();
      return news;
    }
    if (WIFSTOPPED(status)) {
      os::releaseTracee(pid, WSTOPSIG(status));
      continue;
    }
    progressed_ = dying_.erase(pid) > 0 || progressed_;
    const Exit exit = WIFSIGNALED(status) ? Exit{0, WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
    if (name) news.finished.push_back({pid, std::move(*name), exit});
    if (pid == witness_.pid()) witness_.forget();
    if (pid == root_) {
      root_ = 0;
      news.rootExit = exit;
      if (!sparesOutliving()) witness_.dismiss();
    }
  }
}

// A member's child is the keeper's before that member can be reaped, so this listing cannot miss both.
bool SubreaperTree::hasOnlyOutsiders() const {
  if (root_ != 0 || !sparesOutliving()) return false;
  const std::vector<pid_t> children = Lineage().ownChildren();
  const auto isOutsider = [this](pid_t child) { return child == witness_.pid() || isSpared(child); };
  return !children.empty() && std::all_of(children.begin(), children.end(), isOutsider);
}

pid_t SubreaperTree::reapOne(int& status, std::optional<std::string>& name) {
  const bool killing = patienceMs_ != 0;
  if (!killing && !notesFinished_) return waitpid(-1, &status, WNOHANG | os::kWaitAll);
  siginfo_t exited{};
  if (waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT | os::kWaitAll) != 0) return -1;
  const pid_t pid = exited.si_pid;
  if (pid == 0) return 0;
  if (killing) {
    if (dying_.count(pid) == 0 && !isSpared(pid)) killGroupOf(pid);
  } else if (pid != root_ && pid != witness_.pid() && !isSpared(pid)) {
    static const bool kSeesProcesses = os::canSeeProcesses();
    name = kSeesProcesses ? os::readProcess(pid).value_or(ProcessInfo{}).name : "";
  }
  return waitpid(pid, &status, WNOHANG | os::kWaitAll);
}

// Members that fork and exit can stay ahead of every listing, but not of a signal to their group. A zombie
// cannot leave its group, so until it is reaped that id cannot be reused.
void SubreaperTree::killGroupOf(pid_t zombie) {
  const pid_t group = getpgid(zombie);
  if (!killedGroups_.insert(group).second || group == getpgrp()) return;
  // The groups of the host's session hold strangers.
  if (getsid(zombie) != hostSession_) kKill.toGroup(group);
}

// The root's children first: one that it hands over meanwhile is then among the keeper's.
bool SubreaperTree::isRootAlone() const {
  return rootGroup() != 0 && os::listChildren(root_).empty() &&
         os::listChildren(getpid()) == std::vector{root_} && getpgid(root_) == root_;
}

void SubreaperTree::stop(int signal) {
  // The root is the keeper's own child, so this needs no proof that /proc is this pid namespace's.
  if (isRootAlone()) return void(Signal{signal, true}.toGroup(root_));
  // KILL leaves a nested job no grace to keep.
  const Nested nested = signal == SIGKILL ? Nested::kTreatAlike : Nested::kLeaveToKeeper;
  Descendants(nested, rootGroup()).send({signal, true});
}

void SubreaperTree::broadcast(int signal) {
  Descendants(Nested::kSpareKeeper, rootGroup(), witness_.pid()).send({signal});
}

// Generation by generation: killing a child hands its children to the keeper, with pids that cannot be
// reused.
void SubreaperTree::kill() {
  if (patienceMs_ == 0) {
    patienceMs_ = kFirstPatienceMs;
    progressed_ = true;
    if (kKill.toGroup(rootGroup())) killedGroups_.insert(rootGroup());
    if (kKill.toChild(root_)) dying_.insert(root_);
  }
  // Listing costs as much as there are children, so it waits until the last generation is reaped.
  if (dying_.empty()) {
    for (const pid_t child : Lineage().ownChildren()) {
      if (!isSpared(child) && kKill.toChild(child)) dying_.insert(child);
    }
  }
  if (std::exchange(progressed_, false)) {
    sweepAt_ = afterMs(patienceMs_);
  } else if (now() >= sweepAt_) {
    // A member that is slow to die, or may not be killed, must not shield its descendants.
    Descendants(Nested::kTreatAlike, rootGroup()).send(kKill);
    killedGroups_.clear();
    patienceMs_ = std::min(patienceMs_ * 2, kLastPatienceMs);
    sweepAt_ = afterMs(patienceMs_);
  }
}

std::vector<ProcessInfo> SubreaperTree::members() {
  return Descendants(Nested::kTreatAlike, 0, witness_.pid()).describe();
}

}  // namespace job
