#include "subreaper_tree.h"

#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "descendants.h"

namespace job {
namespace {

// How long killed children get to die before the keeper reaches past them; it doubles while that does not
// help.
constexpr int64_t kFirstPatienceMs = 10;
constexpr int64_t kLastPatienceMs = 1000;

constexpr Signal kKill{SIGKILL};

}  // namespace

Tree::News SubreaperTree::collect() {
  News news;
  for (;;) {
    int status = 0;
    const pid_t pid = waitpid(-1, &status, WNOHANG | os::kWaitAll);
    if (pid <= 0) {
      news.empty = pid < 0 && errno == ECHILD;
      return news;
    }
    progressed_ = dying_.erase(pid) > 0 || progressed_;
    if (pid == witness_.pid()) witness_.forget();
    if (pid == root_) {
      root_ = 0;
      news.rootExit = WIFSIGNALED(status) ? Exit{0, WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
      witness_.dismiss();
    }
  }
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
    kKill.toGroup(rootGroup());
    if (kKill.toChild(root_)) dying_.insert(root_);
  }
  // Listing costs as much as there are children, so it waits until the last generation is reaped.
  if (dying_.empty()) {
    for (const pid_t child : Lineage().ownChildren()) {
      if (kKill.toChild(child)) dying_.insert(child);
    }
  }
  if (std::exchange(progressed_, false)) {
    sweepAt_ = afterMs(patienceMs_);
  } else if (now() >= sweepAt_) {
    // A member that is slow to die, or may not be killed, must not shield its descendants.
    Descendants(Nested::kTreatAlike).send(kKill, rootGroup());
    patienceMs_ = std::min(patienceMs_ * 2, kLastPatienceMs);
    sweepAt_ = afterMs(patienceMs_);
  }
}

std::vector<ProcessInfo> SubreaperTree::members() {
  return Descendants(Nested::kTreatAlike, witness_.pid()).describe();
}

}  // namespace job
