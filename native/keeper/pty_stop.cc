#include "pty_stop.h"

#include <algorithm>
#include <array>
#include <utility>

#include "../posix/dispositions.h"

namespace job {
namespace {

constexpr int64_t kLongestShellWait = 50 * kMicrosPerMs;
constexpr int64_t kRepeatAfter = 200 * kMicrosPerMs;
constexpr Signal kHangUp{SIGHUP, true};
constexpr std::array kFatal{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

// Job control takes a group of one's own, and being deaf to the signals that suspend a job.
bool isInteractiveShell(const ProcessInfo& member) {
  const auto its = member.pgid == member.pid ? os::readDispositions(member.pid) : std::nullopt;
  return its && its->ignores(SIGTSTP) && its->ignores(SIGTTOU);
}

bool wouldDieOf(pid_t pid, int signal) {
  const auto its =
      std::count(kFatal.begin(), kFatal.end(), signal) > 0 ? os::readDispositions(pid) : std::nullopt;
  return its && !its->handles(signal) && !its->ignores(signal);
}

std::vector<ProcessInfo> stillRunning(const std::vector<ProcessInfo>& members) {
  std::vector<ProcessInfo> running;
  for (const ProcessInfo& member : members) {
    auto current = os::readProcess(member.pid);
    if (current && current->startTime == member.startTime && current->runs())
      running.push_back(std::move(*current));
  }
  return running;
}

}  // namespace

void PtyStop::begin() {
  begunAt_ = now();
  asked_ = tree_.members();
  takeNestedJobs(asked_);
  for (const ProcessInfo& member : asked_) askedGroups_.insert(member.pgid);
  nextLook_ = 0;
}

void PtyStop::askAll() {
  shellsWait_ = true;
  begin();
  // Before the request: a handler may remove itself, as Node's `once` does, and go on working.
  for (const ProcessInfo& member : asked_) {
    const auto its = member.runs() && member.pid != root_ ? os::readDispositions(member.pid) : std::nullopt;
    if (its && its->ignores(signal_)) deaf_.push_back(member);
    if (its && its->handles(signal_) && member.sid == root_) careful_.push_back(member);
  }
  if (!holdRoot()) return tree_.stop(signal_);
  InTurn others;
  others.spare(*heldRoot_);
  others.ask(tree_, signal_, true);
}

// Only a root that the request would kill outright can be held without its noticing.
bool PtyStop::holdRoot() {
  const auto root = std::find_if(asked_.begin(), asked_.end(),
                                 [this](const ProcessInfo& one) { return one.pid == root_ && one.runs(); });
  if (careful_.empty() || root == asked_.end() || !wouldDieOf(root_, signal_)) return false;
  if (signalIfSame(root_, root->startTime, {SIGSTOP})) heldRoot_ = *root;
  return heldRoot_.has_value();
}

void PtyStop::hangUpOnShells() {
  if (!begunAt_) begin();
}

void PtyStop::look() {
  if (now() < nextLook_ || !begunAt_) return;
  if (hungUpAt_) followUp();
  hangUpOnIdleShells();
  askAgain();
  if (heldRoot_ && stillRunning(careful_).empty()) {
    signalIfSame(root_, heldRoot_->startTime, {signal_, true});
    heldRoot_.reset();
  }
  const int64_t pause = std::clamp((now() - *begunAt_) / 2, kMicrosPerMs, kLongestShellWait);
  nextLook_ = asked_.empty() && !hungUpAt_ ? kNever : now() + pause;
}

// A shell that is still starting may look like one only later.
void PtyStop::hangUpOnIdleShells() {
  const std::vector<ProcessInfo> running = stillRunning(std::exchange(asked_, {}));
  const auto parents = ofRunning(running, &ProcessInfo::ppid);
  for (const ProcessInfo& member : running) {
    if ((shellsWait_ && parents.count(member.pid) > 0) || !isInteractiveShell(member)) {
      asked_.push_back(member);
      continue;
    }
    if (signal_ != SIGHUP) signalIfSame(member.pid, member.startTime, kHangUp);
    shells_.push_back(member);
    hungUpAt_ = now();
  }
}

// A shell's child is as deaf to the request as the shell, until it is about to execute its program.
void PtyStop::askAgain() {
  deaf_ = stillRunning(deaf_);
  for (const ProcessInfo& member : deaf_) {
    if (wouldDieOf(member.pid, signal_)) signalIfSame(member.pid, member.startTime, {signal_, true});
  }
}

void PtyStop::followUp() {
  const std::vector<ProcessInfo> members = tree_.members();
  const auto running = ofRunning(members, &ProcessInfo::pid);
  // A job that a shell started after the request, as in a loop, and then left behind.
  for (const ProcessInfo& member : members) {
    if (member.sid == root_ && askedGroups_.count(member.pgid) == 0 && running.count(member.ppid) == 0)
      signalIfSame(member.pid, member.startTime, kHangUp);
  }
  if (now() < *hungUpAt_ + kRepeatAfter) return;
  // Bash sleeps on at its prompt if the signal comes just before it does.
  const auto busy = ofRunning(members, &ProcessInfo::ppid);
  for (const ProcessInfo& shell : shells_) {
    if (busy.count(shell.pid) == 0) signalIfSame(shell.pid, shell.startTime, kHangUp);
  }
  hungUpAt_ = now();
}

}  // namespace job
