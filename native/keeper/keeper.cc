#include "keeper.h"

#include <cmath>
#include <csignal>

#include "signals.h"

namespace job {

using ending::Effect;
using ending::Event;

// Most trees are gone this soon after the host's order. Waking the host before that takes a processor from
// them.
constexpr int64_t kQuietMs = 2;

Keeper::Keeper(Plan& plan, Host& host, Tree& tree, Witness& witness, PtyMaster& pty, const Cgroup& cgroup,
               Root root)
    : plan_(plan),
      host_(host),
      tree_(tree),
      witness_(witness),
      pty_(pty),
      cgroup_(cgroup),
      root_(std::move(root)),
      state_(ending::start(plan.ending, nowMs())),
      meter_(amountOf(ending::Limit::kMemoryBytes, plan.ending.limits)),
      ptyStop_(tree, root_.pid, plan.stopSignal) {}

void Keeper::run() {
  // Orders, or the host's death, may have been read along with the plan.
  for (bool called = host_.channel().hasUnread();;) {
    // Signals before the socket: an outer job asks this keeper first and its host second.
    if (takeEndingSignal(called)) feed({Event::Type::kStop});
    if (called) hostGone_ ? pty_.discard() : serveHost();
    // Exits before clocks: a keeper that ran late must not turn a timely exit into a timeout.
    collect();
    if (state_.phase == ending::Phase::kEnded) return;
    feed({Event::Type::kClock});
    killing_ ? tree_.kill() : ptyStop_.look();
    const Instant ptyDue = pty_.releaseExit(state_.rootExited ? 0 : root_.pid, host_);
    const bool quiet = now() < quietUntil_;
    if (!quiet) host_.flush();
    const Instant due = std::min({atMs(ending::dueAt(state_)), tree_.nextLook(), ptyDue,
                                  killing_ ? kNever : ptyStop_.nextLook(), quiet ? quietUntil_ : kNever});
    const Channel& channel = host_.channel();
    called = hostGone_ ? sleepUntil(due, pty_.toDiscard(), false, tree_.newsDescriptor())
                       : sleepUntil(due, channel.fd(), !quiet && channel.hasUnsent(), tree_.newsDescriptor());
  }
}

void Keeper::collect() {
  const Tree::News news = tree_.collect();
  if (news.rootExit || news.empty) heedKernel();
  if (news.rootExit) {
    host_.tell(Message("exit").add(news.rootExit->code).add(news.rootExit->signal));
    // The host hears of the exit before the clean-up, however long that takes.
    if (!news.empty && now() >= quietUntil_) host_.flush();
    Event exit{Event::Type::kRootExit};
    exit.othersRemain = !news.empty;
    feed(exit);
  }
  if (news.empty) feed({Event::Type::kGone});
}

// Members die of what the kernel refuses them, and that is then the cause, not their exit.
void Keeper::heedKernel() {
  if (const auto refused = cgroup_ ? cgroup_.refusal() : std::nullopt) feed(*refused);
}

void Keeper::look() {
  looked_ = tree_.members();
  const auto [activity, helpers] = root_.activity.read(looked_, root_.session);
  Event looked{Event::Type::kLooked};
  looked.activity = activity;
  looked.helpers = helpers;
  looked.readers = !onPty() && !root_.activity.readers().empty();
  // The system does not tell a process that waits to write to a terminal from one that waits to read.
  if (pty_.hasOutput()) {
    looked.activity = ending::Activity::kBusy;
    if (helpers == ending::Helpers::kResting) looked.helpers = ending::Helpers::kStalled;
  }
  feed(looked);
  looked_ = {};
}

void Keeper::tellBeginning(const char* how) {
  Message message(how);
  message.add(nameOf(state_.reason));
  if (const auto& overrun = state_.overrun)
    message.add(nameOf(overrun->limit)).add(static_cast<int64_t>(std::ceil(overrun->used)));
  host_.tell(message);
}

void Keeper::tellCensus(const char* name, const std::vector<ProcessInfo>& members) {
  const int64_t peakBytes = cgroup_ ? cgroup_.peakBytes() : meter_.peakBytes();
  if (peakBytes > 0) host_.tell(Message("peak").add(peakBytes));
  host_.tellMembers(name, members);
}

void Keeper::serveHost() {
  Channel& channel = host_.channel();
  channel.fill();
  while (const auto message = channel.next()) obey(Fields(*message));
  if (!channel.ended()) return;
  hostGone_ = true;
  Event gone{Event::Type::kHostGone};
  if (plan_.ending.onHostExit != ending::OnHostExit::kContinue) witness_.restoreModes();
  gone.interrupted = witness_.sawInterrupt();
  feed(gone);
}

void Keeper::obey(Fields order) {
  int signal = 0;
  order.readNumber("signal", signal);
  if (order.name() == "signal") {
    if (!killing_) tree_.broadcast(signal);
  } else if (order.name() == "signal-root") {
    if (!state_.rootExited) Signal{signal}.toChild(root_.pid);
  } else if (order.name() == "hang-up") {
    pty_.close();
  } else if (order.name() == "ping") {
    host_.tell(Message("pong"));
  } else if (order.name() == "members") {
    tellCensus("members", tree_.members());
  } else if (const auto event = ending::readOrder(order, plan_.ending)) {
    if (event->type == Event::Type::kStop || event->type == Event::Type::kKill)
      quietUntil_ = afterMs(kQuietMs);
    feed(*event);
  }
}

void Keeper::feed(const Event& event) {
  const ending::Step step = ending::step(state_, event, plan_.ending, nowMs());
  state_ = step.state;
  for (const Effect effect : step.effects) perform(effect);
}

void Keeper::perform(Effect effect) {
  switch (effect) {
    case Effect::kTellStop:
    case Effect::kTellKill:
      // The host can still die during a grace.
      if (effect == Effect::kTellKill) witness_.dismiss();
      return tellBeginning(effect == Effect::kTellStop ? "stop" : "kill");
    case Effect::kTellEscalation:
      return host_.tell(Message("escalation"));
    case Effect::kTellDrained:
      if (!hostGone_) tellCensus("drained", looked_);
      return;
    case Effect::kLook:
      return look();
    case Effect::kSample:
      return feed(cgroup_ ? cgroup_.sample() : meter_.sample(tree_));
    case Effect::kListLeftovers:
      if (!hostGone_) host_.tellMembers("leftovers", tree_.members());
      return;
    case Effect::kAskAll:
      return onPty() ? ptyStop_.askAll() : tree_.stop(plan_.stopSignal);
    case Effect::kAskWriters:
      return inTurn_.ask(tree_, plan_.stopSignal, true, root_.activity.readers());
    case Effect::kAskOrphans:
    case Effect::kAskRest:
      if (onPty()) ptyStop_.hangUpOnShells();
      return inTurn_.ask(tree_, plan_.stopSignal, effect == Effect::kAskRest);
    case Effect::kKill:
      killing_ = true;
      cgroup_.kill();
      return;
    case Effect::kGiveUp:
      return host_.tell(Message("give-up"));
    case Effect::kRelease:
      cgroup_.release();
      return tellCensus("released", tree_.members());
    case Effect::kFinish:
      tellCensus("gone", {});
      return cgroup_.remove();
  }
}

}  // namespace job
