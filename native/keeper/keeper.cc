#include "keeper.h"

#include <cmath>
#include <csignal>

#include "outliving.h"

namespace job {

using ending::Effect;
using ending::Event;

// Most trees are gone this soon after the host's order. Waking the host before that takes a processor from
// them.
constexpr int64_t kQuietMs = 2;
// A supervisor that signals every descendant may reach the host first. nodemon runs a `kill` for each.
constexpr int64_t kSupervisorMs = 250;

Keeper::Keeper(Plan& plan, Host& host, Tree& tree, Witness& witness, PtyMaster& pty, const Cgroup& cgroup,
               Root root)
    : plan_(plan),
      host_(host),
      tree_(tree),
      inner_(tree),
      witness_(witness),
      pty_(pty),
      cgroup_(cgroup),
      root_(std::move(root)),
      state_(ending::start(plan.ending, nowMs())),
      meter_(amountOf(ending::Limit::kMemoryBytes, plan.ending.limits)),
      ptyStop_(inner_, root_.pid, plan.stopSignal) {}

void Keeper::run() {
  // Orders, or the host's death, may have been read along with the plan.
  for (bool called = host_.hasUnread();;) {
    // Signals before the socket: an outer job asks this keeper first and its host second.
    for (const Caught& signal : takeSignals(called)) heed(signal);
    if (called) hostGone_ ? pty_.discard() : serveHost();
    // Exits before clocks: a keeper that ran late must not turn a timely exit into a timeout.
    collect();
    if (concludeAt_ != kNever && (now() >= concludeAt_ || now() < signalledUntil_)) concludeHost();
    if (state_.phase == ending::Phase::kEnded) return;
    feed({Event::Type::kClock});
    killing_ ? inner_.kill() : ptyStop_.look();
    const Instant ptyDue = pty_.releaseExit(state_.rootExited ? 0 : root_.pid, host_);
    const bool quiet = now() < quietUntil_;
    if (!quiet) host_.flush();
    const Instant due = std::min({atMs(ending::dueAt(state_)), inner_.nextLook(), concludeAt_, ptyDue,
                                  killing_ ? kNever : ptyStop_.nextLook(), quiet ? quietUntil_ : kNever});
    Awaited discarded;
    discarded.toRead(pty_.toDiscard());
    called = hostGone_ ? sleepUntil(due, discarded, tree_.newsDescriptor())
                       : host_.sleepUntil(due, !quiet, tree_.newsDescriptor());
  }
}

void Keeper::heed(const Caught& signal) {
  if (!plan_.ending.standsIn) {
    if (signal.ends) feed({Event::Type::kStop});
    return;
  }
  const auto isSender = [&signal](const ProcessInfo& member) { return member.pid == signal.sender; };
  const auto members = signal.sender == root_.pid ? std::vector<ProcessInfo>{} : tree_.members();
  // It was meant for the root's parent.
  if (signal.sender == root_.pid || std::any_of(members.begin(), members.end(), isSender))
    return host_.signal(signal.number);
  if (!signal.ends) return;
  const auto sender =
      signal.sender > 0 && os::canSeeProcesses() ? os::readProcess(signal.sender) : std::nullopt;
  if (sender && isKeeper(*sender)) return feed({Event::Type::kStop});
  // Anybody else found this keeper by walking the host's descendants, and signals the members too.
  signalledUntil_ = afterMs(static_cast<int64_t>(plan_.ending.interruptMs) + kSupervisorMs);
}

void Keeper::collect() {
  tree_.noteFinished(plan_.tellsExits && state_.phase < ending::Phase::kStopping && !state_.askedWriters);
  const Tree::News news = inner_.collect();
  for (const Tree::Finished& member : news.finished) tellFinished(member);
  if (news.rootExit || news.empty) heedKernel();
  if (news.rootExit) {
    rootReaped_ = true;
    // A host kills the root's group itself once it has sent `kill`, and that order is then the cause.
    if (news.rootExit->signal == SIGKILL && !killing_ && !hostGone_) serveHost();
    host_.tell(Message("exit").add(news.rootExit->code).add(news.rootExit->signal));
    // The host hears of the exit before the clean-up, however long that takes.
    if (!news.empty && now() >= quietUntil_) host_.flush();
    Event exit{Event::Type::kRootExit};
    exit.othersRemain = !news.empty;
    feed(exit);
  }
  if (news.empty) feed({Event::Type::kGone});
}

// The messages wait in the keeper's memory for a host that is blocked. Successes must not crowd a crash out.
void Keeper::tellFinished(const Tree::Finished& member) {
  constexpr int kMostOfEach = 100;
  const auto [code, signal] = member.exit;
  int& told = finishedTold_[code == 0 && signal == 0 ? 1 : 0];
  if (told == kMostOfEach) return;
  told++;
  host_.tell(Message("finished").add(code).add(signal).add(member.pid).add(member.name));
}

// Members die of what the kernel refuses them, and that is then the cause, not their exit.
void Keeper::heedKernel() {
  if (const auto refused = cgroup_ ? cgroup_.refusal() : std::nullopt) feed(*refused);
}

void Keeper::look() {
  looked_ = tree_.members();
  const bool keepsWork = !plan_.ending.endsLeftovers();
  const auto [activity, helpers] = root_.activity.read(looked_, root_.session, keepsWork);
  Event looked{Event::Type::kLooked};
  looked.activity = activity;
  looked.helpers = helpers;
  looked.readers = !onPty() && !root_.activity.writers().empty();
  // The system does not tell a process that waits to write to a terminal from one that waits to read.
  if (pty_.hasOutput()) {
    looked.activity = ending::Activity::kBusy;
    if (helpers == ending::Helpers::kResting) looked.helpers = ending::Helpers::kStalled;
  }
  feed(looked);
  looked_ = {};
}

std::vector<ProcessInfo> Keeper::writers() const {
  const std::vector<pid_t> pids = root_.activity.writers();
  std::vector<ProcessInfo> found;
  for (const ProcessInfo& member : looked_) {
    if (std::binary_search(pids.begin(), pids.end(), member.pid) && !inner_.isWrapper(member))
      found.push_back(member);
  }
  return found;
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
  for (const std::string& order : host_.receive()) obey(Fields(order));
  if (!host_.isGone()) return;
  hostGone_ = true;
  const bool continues = plan_.ending.onHostExit == ending::OnHostExit::kContinue;
  if (!continues) witness_.restoreModes();
  if (witness_.sawInterrupt()) signalledUntil_ = kNever;
  if (!plan_.ending.standsIn || continues) return concludeHost();
  concludeAt_ = afterMs(kSupervisorMs);
}

void Keeper::concludeHost() {
  concludeAt_ = kNever;
  Event gone{Event::Type::kHostGone};
  gone.interrupted = now() < signalledUntil_;
  feed(gone);
}

void Keeper::obey(Fields order) {
  int signal = 0;
  order.readNumber("signal", signal);
  if (order.name() == "signal") {
    if (!killing_) inner_.broadcast(signal);
  } else if (order.name() == "signal-root") {
    if (!rootReaped_) Signal{signal}.toChild(root_.pid);
  } else if (order.name() == "spare") {
    for (const char* pids : order.all("pids")) inner_.spare(pids);
  } else if (order.name() == "hang-up") {
    pty_.close();
  } else if (order.name() == "ping") {
    host_.tell(Message("pong"));
  } else if (order.name() == "members") {
    tellCensus("members", tree_.members());
  } else if (const auto event = ending::readOrder(order, plan_.ending)) {
    if (event->type == Event::Type::kStop || event->type == Event::Type::kKill)
      quietUntil_ = afterMs(kQuietMs);
    if (!order.all("onHostExit").empty())
      markOutliving(plan_.ending.onHostExit == ending::OnHostExit::kContinue, tree_.members());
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
      effect == Effect::kTellKill ? witness_.dismiss() : inner_.askWrappersLast(plan_.stopSignal);
      return tellBeginning(effect == Effect::kTellStop ? "stop" : "kill");
    case Effect::kTellEscalation:
      return host_.tell(Message("escalation"));
    case Effect::kTellUnfinished:
      return host_.tell(Message("unfinished"));
    case Effect::kTellDrained:
      if (!hostGone_) tellCensus("drained", looked_.empty() ? tree_.members() : looked_);
      return;
    case Effect::kLook:
      return look();
    case Effect::kSample:
      return feed(cgroup_ ? cgroup_.sample() : meter_.sample(tree_));
    case Effect::kListLeftovers:
      if (!hostGone_)
        host_.tellMembers("leftovers",
                          state_.phase == ending::Phase::kLingering ? writers() : tree_.members());
      return;
    case Effect::kAskAll:
      return onPty() ? ptyStop_.askAll() : inner_.stop(plan_.stopSignal);
    case Effect::kAskWriters:
      return inTurn_.ask(writers(), plan_.stopSignal, true);
    case Effect::kKillWriters:
      for (const ProcessInfo& writer : writers()) signalIfSame(writer.pid, writer.startTime, {SIGKILL});
      return;
    case Effect::kAskOrphans:
    case Effect::kAskRest:
      if (onPty()) ptyStop_.hangUpOnShells();
      return inTurn_.ask(inner_, plan_.stopSignal, effect == Effect::kAskRest);
    case Effect::kKill:
      killing_ = true;
      cgroup_.kill();
      return;
    case Effect::kGiveUp:
      return host_.tell(Message("give-up"));
    case Effect::kRelease:
      cgroup_.release();
      witness_.dismiss();
      return tellCensus("released", tree_.members());
    case Effect::kFinish:
      tellCensus("gone", {});
      return cgroup_.remove();
  }
}

}  // namespace job
