#include "watch.h"

#include <algorithm>
#include <cmath>

namespace sij {
namespace {

// As libuv and taskkill leave it.
constexpr DWORD kTerminatedCode = 1;
// Windows does not promise to deliver a job's messages, so a wait for one is cut short this often.
constexpr DWORD kLostMessageMs = 1000;

DWORD MsUntil(double time_ms) {
  return static_cast<DWORD>(std::clamp(std::ceil(time_ms - NowMs()), 0.0, double{INFINITE - 1}));
}

}  // namespace

Watch::Watch(Job job)
    : job_(std::move(job)),
      wake_(Handle::From(CreateEventW(nullptr, FALSE, FALSE, nullptr), "CreateEventW")),
      port_(Handle::From(CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 1),
                         "CreateIoCompletionPort")) {}

void Watch::Follow(Process root, Plan plan) {
  root_ = std::move(root);
  plan_ = plan;
}

bool Watch::Advance() {
  const std::lock_guard lock(mutex_);
  if (over_) return !events_.empty();
  const size_t known = events_.size();
  if (!root_exited_ && root_.HasExited()) OnRootExit();
  if (root_exited_ && !FirstDying() && job_.IsEmpty()) {
    over_ = true;
    events_.push_back({Event::Type::kGone});
  } else if (ClockRuns() && NowMs() >= plan_.deadline_ms) {
    events_.push_back({Event::Type::kTimeout});
    TerminateLocked();
  } else if (terminated_ && root_exited_ && !FirstDying()) {
    // For a process that was being created during the last sweep.
    Sweep();
  }
  if (events_.size() > known) Wake();
  return !events_.empty();
}

void Watch::OnRootExit() {
  root_exited_ = true;
  Event event{Event::Type::kRootExit};
  GetExitCodeProcess(root_.handle.get(), &event.exit_code);
  event.terminated = root_terminated_ && event.exit_code == kTerminatedCode;
  const bool empty = job_.IsEmpty();
  // Not earlier: the messages of a long and busy job would pile up unread.
  if (!empty) job_.PostEventsTo(port_.get());
  event.others_remain = terminated_ ? !empty || FirstDying() : !empty && job_.HasWorkers();
  events_.push_back(event);
  if (terminated_) return;
  if (!event.others_remain) {
    terminated_ = true;
    if (!empty) Sweep();
  } else if (plan_.leftovers == Leftovers::kEnd) {
    TerminateLocked();
  } else if (plan_.leftovers == Leftovers::kRelease) {
    released_ = job_.StopKillingOnClose();
  }
}

std::vector<Event> Watch::TakeEvents() {
  Advance();
  const std::lock_guard lock(mutex_);
  return std::exchange(events_, {});
}

bool Watch::Wait() {
  std::unique_lock lock(mutex_);
  if (over_) return false;
  const DWORD timeout = ClockRuns() ? MsUntil(plan_.deadline_ms) : INFINITE;
  HANDLE process = root_exited_ ? FirstDying() : root_.handle.get();
  // The last one may have died since Advance looked, and no message follows that.
  if (!process && job_.IsEmpty()) return true;
  lock.unlock();
  if (process) {
    const HANDLE handles[] = {process, wake_.get()};
    WaitForMultipleObjects(2, handles, FALSE, timeout);
  } else {
    // Any message is only a reason to look: nested jobs post their own ACTIVE_PROCESS_ZERO here too.
    OVERLAPPED_ENTRY messages[64];
    ULONG count = 0;
    GetQueuedCompletionStatusEx(port_.get(), messages, ARRAYSIZE(messages), &count,
                                std::min(timeout, kLostMessageMs), FALSE);
  }
  return true;
}

void Watch::Cancel() {
  const std::lock_guard lock(mutex_);
  over_ = true;
  Wake();
}

void Watch::Terminate() {
  const std::lock_guard lock(mutex_);
  if (terminated_ || over_) return;
  TerminateLocked();
  Wake();
}

void Watch::TerminateLocked() {
  terminated_ = true;
  if (root_.HasExited()) {
    leftovers_ = job_.DescribeWorkers();
  } else {
    root_terminated_ = true;
  }
  Sweep();
}

void Watch::Sweep() {
  for (Process& member : job_.OpenMembers()) {
    // One without an image has opened nothing, and Wine 10's server crashes if its handle outlives it.
    if (member.HasImage()) dying_.push_back(std::move(member));
  }
  TerminateJobObject(job_.get(), kTerminatedCode);
}

bool Watch::TerminateRoot() {
  const std::lock_guard lock(mutex_);
  if (root_.HasExited() || !TerminateProcess(root_.handle.get(), kTerminatedCode)) return false;
  root_terminated_ = true;
  return true;
}

void Watch::AwaitTerminated(double wait_ms) {
  const double deadline_ms = NowMs() + wait_ms;
  const std::lock_guard lock(mutex_);
  for (HANDLE process = FirstDying(); process; process = FirstDying()) {
    if (WaitForSingleObject(process, MsUntil(deadline_ms)) != WAIT_OBJECT_0) return;
  }
}

bool Watch::IsReleased() {
  const std::lock_guard lock(mutex_);
  return released_ && !terminated_;
}

std::vector<ProcessFacts> Watch::leftovers() {
  const std::lock_guard lock(mutex_);
  return leftovers_;
}

void Watch::Wake() {
  SetEvent(wake_.get());
  PostQueuedCompletionStatus(port_.get(), 0, 0, nullptr);
}

HANDLE Watch::FirstDying() {
  while (dead_count_ < dying_.size() && dying_[dead_count_].HasExited()) dead_count_++;
  return dead_count_ < dying_.size() ? dying_[dead_count_].handle.get() : nullptr;
}

}  // namespace sij
