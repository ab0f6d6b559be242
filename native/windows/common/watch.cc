#include "watch.h"

#include <algorithm>

namespace job {
namespace {

using ending::Effect;
using ending::Event;
using ending::Ms;

// As libuv and taskkill leave it.
constexpr DWORD kTerminatedCode = 1;
constexpr Ms kLongestPollMs = 1000;

DWORD msUntil(Ms time) { return static_cast<DWORD>(std::clamp(time - nowMs() + 1, 0.0, Ms{INFINITE - 1})); }

}  // namespace

Ms nowMs() {
  LARGE_INTEGER ticks, perSecond;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&perSecond);
  return static_cast<Ms>(ticks.QuadPart) * 1000 / static_cast<Ms>(perSecond.QuadPart);
}

void readWindowsPlan(Fields& fields, ending::Plan& plan) {
  ending::readPlan(fields, plan);
  plan.canAsk = false;
  fields.readChoice("windowsStop", std::array{"kill", "ctrl-c"}, plan.canAsk);
  plan.stopOrder = ending::StopOrder::kAll;
}

void Watch::mirrorTo(HANDLE pipe) {
  const std::lock_guard lock(mutex_);
  mirror_ = pipe;
  mirror();
}

void Watch::mirror() const {
  DWORD written = 0;
  if (mirror_) WriteFile(mirror_, &course_, sizeof course_, &written, nullptr);
}

Course Watch::course() {
  const std::lock_guard lock(mutex_);
  return course_;
}

bool Watch::advance(std::string_view order) {
  const std::lock_guard lock(mutex_);
  // Exits before clocks: a watch that ran late must not turn a timely exit into a timeout.
  if (!over_) collect();
  feed({Event::Type::kClock});
  Fields fields(order);
  if (const auto event = ending::readOrder(fields, course_.plan)) feed(*event);
  mirror();
  return !news_.empty();
}

void Watch::onHostGone() {
  advance();
  feed({Event::Type::kHostGone});
}

std::vector<News> Watch::takeNews() {
  advance();
  const std::lock_guard lock(mutex_);
  return std::exchange(news_, {});
}

void Watch::collect() {
  if (!course_.state.rootExited && root.hasExited()) onRootExit();
  while (!awaited_.empty() && awaited_.back().hasExited()) awaited_.pop_back();
  if (over_ || !course_.state.rootExited || !awaited_.empty()) return;
  if (job.isEmpty()) return feed({Event::Type::kGone});
  gather();
}

void Watch::onRootExit() {
  // A root can die of what the kernel refused it, and that is then the cause.
  if (const auto refused = limits.refusal(job, course_.plan.limits)) feed(*refused);
  News& news = news_.emplace_back(News{"root-exit"});
  GetExitCodeProcess(root.handle.get(), &news.exitCode);
  news.terminated = rootTerminated_ && news.exitCode == kTerminatedCode;
  Event exit{Event::Type::kRootExit};
  exit.othersRemain = !course_.sweeping && !job.isEmpty() && job.hasMembers();
  // A console host is no member, and would take its time.
  course_.sweeping |= !exit.othersRemain;
  feed(exit);
}

void Watch::feed(const Event& event) {
  if (over_) return;
  const ending::Step step = ending::step(course_.state, event, course_.plan, nowMs());
  // The thread that waits may be another one.
  if (ending::dueAt(step.state) < ending::dueAt(course_.state)) SetEvent(wake.get());
  course_.state = step.state;
  for (const Effect effect : step.effects) perform(effect);
}

void Watch::perform(Effect effect) {
  switch (effect) {
    case Effect::kTellStop:
    case Effect::kTellKill:
      news_.push_back({effect == Effect::kTellStop ? "stop" : "kill", nameOf(course_.state.reason)});
      news_.back().overrun = course_.state.overrun;
      return;
    case Effect::kTellEscalation:
      return news_.push_back({"escalation"});
    case Effect::kTellDrained:
      return news_.push_back({"drained", "", job.members()});
    case Effect::kLook:
      return look();
    case Effect::kSample:
      return feed(limits.sample(job, course_.plan.limits));
    case Effect::kListLeftovers:
      return news_.push_back({"leftovers", "", job.members()});
    case Effect::kAskAll:
      course_.asks++;
      return;
    case Effect::kAskOrphans:
    case Effect::kAskRest:
    case Effect::kAskWriters:
    case Effect::kKillWriters:
    case Effect::kTellUnfinished:
      // Never: Ctrl-C reaches a whole console, so the plan is to ask all at once, and no helper is
      // recognised.
      return;
    case Effect::kKill:
      return sweep();
    case Effect::kGiveUp:
      // The killing goes on: closing the job terminates what is in it.
      return end("give-up");
    case Effect::kRelease:
      return end(job.stopKillingOnClose().code == 0 ? "released" : "give-up");
    case Effect::kFinish:
      return end("gone");
  }
}

void Watch::look() {
  const auto before = std::exchange(workDone_, job.workDone());
  Event looked{Event::Type::kLooked};
  if (workDone_) looked.activity = workDone_ == before ? ending::Activity::kIdle : ending::Activity::kBusy;
  feed(looked);
}

void Watch::end(const char* type) {
  over_ = true;
  news_.push_back({type, "", job.members()});
}

void Watch::sweep() {
  course_.sweeping = true;
  rootTerminated_ |= !root.hasExited();
  gather();
}

// The job is not empty before all that it holds now have exited, so their handles are all there is to wait
// for.
void Watch::gather() {
  for (Process& process : job.open(job.pids())) {
    // One without an image has opened nothing, and Wine 10's server crashes if its handle outlives it.
    if (!process.imagePath().empty()) awaited_.push_back(std::move(process));
  }
  if (course_.sweeping) TerminateJobObject(job.handle.get(), kTerminatedCode);
}

bool Watch::wait(Ms longestMs) {
  // A handle of its own, since another thread may close those of `awaited_`.
  Process next;
  HANDLE handles[] = {wake.get(), root.handle.get()};
  Ms due = 0;
  {
    const std::lock_guard lock(mutex_);
    if (over_ || course_.state.phase == ending::Phase::kEnded) return false;
    if (!awaited_.empty()) next = Process::open(awaited_.back().pid);
    if (course_.state.rootExited) handles[1] = next.handle.get();
    // What is being created, or cannot be opened, can only be looked for again.
    pollMs_ = handles[1] ? 1 : std::min(pollMs_ * 2, kLongestPollMs);
    due = std::min(ending::dueAt(course_.state), handles[1] ? ending::kNever : nowMs() + pollMs_);
  }
  const DWORD waitMs = longestMs > 0 ? msUntil(std::min(due, nowMs() + longestMs)) : 0;
  WaitForMultipleObjectsEx(handles[1] ? 2 : 1, handles, FALSE, waitMs, TRUE);
  return true;
}

void Watch::cancel() {
  const std::lock_guard lock(mutex_);
  over_ = true;
  SetEvent(wake.get());
}

bool Watch::signalAll(bool askOnly) {
  const std::lock_guard lock(mutex_);
  if (course_.sweeping || over_) return false;
  askOnly ? perform(Effect::kAskAll) : sweep();
  mirror();
  return true;
}

bool Watch::terminateRoot() {
  const std::lock_guard lock(mutex_);
  const bool terminated = !root.hasExited() && TerminateProcess(root.handle.get(), kTerminatedCode);
  rootTerminated_ |= terminated;
  return terminated;
}

void Watch::awaitTerminated(Ms waitMs) {
  const Ms deadline = nowMs() + waitMs;
  const std::lock_guard lock(mutex_);
  for (const Process& process : awaited_) WaitForSingleObject(process.handle.get(), msUntil(deadline));
}

}  // namespace job
