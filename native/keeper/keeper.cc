#include "keeper.h"

#include <csignal>

#include "signals.h"

namespace job {

Keeper::Keeper(const Plan& plan, Host& host, Tree& tree, Witness& witness, pid_t root)
    : plan_(plan),
      host_(host),
      tree_(tree),
      witness_(witness),
      root_(root),
      deadline_(plan.timeoutMs > 0 ? afterMs(plan.timeoutMs) : kNever) {}

void Keeper::run() {
  // The host's death may have been read along with the plan.
  for (bool hostCalls = host_.channel().ended();;) {
    // Signals before the socket: an outer job asks this keeper first and its host second.
    if (takeEndingSignal(hostCalls)) stop(plan_.graceMs, "terminate");
    if (hostCalls) serveHost();
    // Exits before clocks: a keeper that ran late must not turn a timely exit into a timeout.
    collect();
    if (phase_ == Phase::kDone) return;
    if (deadline_ != kNever && now() >= deadline_) onDeadline();
    if (phase_ == Phase::kKilling) tree_.kill();
    host_.flush();
    hostCalls = sleepUntil(std::min(deadline_, tree_.nextLook()), hostGone_ ? nullptr : &host_.channel());
  }
}

void Keeper::collect() {
  const Tree::News news = tree_.collect();
  if (news.rootExit) onRootExit(*news.rootExit, !news.empty);
  if (news.empty) {
    host_.tellMembers("gone", {});
    phase_ = Phase::kDone;
  }
}

void Keeper::onRootExit(Tree::Exit exit, bool othersRemain) {
  root_ = 0;
  host_.tell(Message("exit").add(exit.code).add(exit.signal).add(othersRemain ? 1 : 0));
  if (!othersRemain) return;
  if (phase_ == Phase::kInterrupted) return stop(plan_.graceMs);
  if (phase_ != Phase::kRunning) return;
  // The host hears of the exit before the clean-up, however long that takes.
  host_.flush();
  switch (plan_.leftovers) {
    case Leftovers::kStop:
      return stop(plan_.graceMs);
    case Leftovers::kKill:
      return kill();
    case Leftovers::kWait:
      return;
    case Leftovers::kRelease:
      host_.tellMembers("released", tree_.members());
      phase_ = Phase::kDone;
  }
}

void Keeper::onDeadline() {
  if (phase_ != Phase::kStopping) return stop(plan_.graceMs, "timeout");
  host_.announce(Message("grace-over"));
  kill();
}

void Keeper::serveHost() {
  Channel& channel = host_.channel();
  channel.fill();
  while (const auto message = channel.next()) obey(Fields(*message));
  if (channel.ended()) onHostGone();
}

void Keeper::obey(Fields command) {
  const std::string_view name = command.text();
  if (name == "stop") {
    stop(command.number());
  } else if (name == "kill") {
    kill();
  } else if (name == "signal") {
    if (phase_ < Phase::kKilling) tree_.broadcast(command.number<int>());
  } else if (name == "signal-root") {
    if (root_ != 0) ::kill(root_, command.number<int>());
  } else if (name == "members") {
    host_.tellMembers("members", tree_.members());
  }
}

void Keeper::onHostGone() {
  hostGone_ = true;
  // A grace that is running is kept.
  if (phase_ != Phase::kRunning || plan_.onHostExit == OnHostExit::kContinue) return;
  if (plan_.onHostExit == OnHostExit::kKill) return kill();
  if (!witness_.sawInterrupt()) return stop(plan_.graceMs);
  phase_ = Phase::kInterrupted;
  deadline_ = std::min(deadline_, afterMs(plan_.graceMs));
}

// `reason` is for a stop that the host cannot foresee.
void Keeper::stop(int64_t graceMs, const char* reason) {
  if (phase_ >= Phase::kStopping) return;
  if (reason != nullptr) host_.announce(Message("stop").add(reason));
  beginEnding();
  phase_ = Phase::kStopping;
  tree_.stop(plan_.stopSignal);
  deadline_ = afterMs(graceMs);
}

void Keeper::kill() {
  if (phase_ >= Phase::kKilling) return;
  if (phase_ < Phase::kStopping) beginEnding();
  phase_ = Phase::kKilling;
  deadline_ = kNever;
}

void Keeper::beginEnding() {
  witness_.dismiss();
  if (root_ == 0 && !hostGone_) host_.tellMembers("leftovers", tree_.members());
}

}  // namespace job
