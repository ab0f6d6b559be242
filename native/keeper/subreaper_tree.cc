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
    const pid_t pid = reapOne(status);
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
    if (pid == witness_.pid()) witness_.forget();
    if (pid == root_) {
      root_ = 0;
      news.rootExit = WIFSIGNALED(status) ? Exit{0, WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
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

pid_t SubreaperTree::reapOne(int& status) {
  if (patienceMs_ == 0) return waitpid(-1, &status, WNOHANG | os::kWaitAll);
  siginfo_t exited{};
  if (waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT | os::kWaitAll) != 0) return -1;
  if (exited.si_pid == 0) return 0;
  if (dying_.count(exited.si_pid) == 0 && !isSpared(exited.si_pid)) killGroupOf(exited.si_pid);
  return waitpid(exited.si_pid, &status, WNOHANG | os::kWaitAll);
}

// Members that fork and exit can stay ahead of every listing, but not of a signal to their group. A zombie
// cannot leave its group, so until it is reaped that id cannot be reused.
void SubreaperTree::killGroupOf(pid_t zombie) {
  const pid_t group = getpgid(zombie);
  if (!killedGroups_.insert(group).second || group == getpgrp()) return;
  // The groups of the host's session hold strangers.
  if (getsid(zombie) != hostSession_) kKill.toGroup(group);
}

void SubreaperTree::stop(int signal) {
  // KILL leaves a nested job no grace to keep.
  const Nested nested = signal == SIGKILL ? Nested::kTreatAlike : Nested::kLeaveToKeeper;
  Descendants(nested).send({signal, true}, rootGroup());
}

void SubreaperTree::broadcast(int signal) {
  Descendants(Nested::kSpareKeeper, witness_.pid()).send({signal}, rootGroup());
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
    Descendants(Nested::kTreatAlike).send(kKill, rootGroup());
    killedGroups_.clear();
    patienceMs_ = std::min(patienceMs_ * 2, kLastPatienceMs);
    sweepAt_ = afterMs(patienceMs_);
  }
}

std::vector<ProcessInfo> SubreaperTree::members() {
  return Descendants(Nested::kTreatAlike, witness_.pid()).describe();
}

}  // namespace job
