#include "ending.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace job::ending {
namespace {

constexpr Ms kEmptyingMs = 2000;
constexpr Ms kIdleMs = 100;
constexpr Ms kRestingMs = 5000;
constexpr Ms kLookEveryMs = 20;

constexpr Ms kShortestPauseMs = 10;
constexpr Ms kLongestPauseMs = 500;
// Sampling a huge tree takes a fifth of a core at most.
constexpr double kPausePerCost = 4;

// The next sample comes about when a greedy tree could have reached a limit.
Ms pauseAfter(const Amounts& used, Ms costMs, const Plan& plan) {
  const Amounts growthPerMs{3e6, 1, plan.cores};
  Ms pause = kNever;
  for (size_t each = 0; each < used.size(); each++) {
    if (plan.limits[each] == 0) continue;
    const Ms reachMs = (plan.limits[each] - used[each]) / growthPerMs[each];
    pause = std::min({pause, kShortestPauseMs + reachMs, kLongestPauseMs});
  }
  return std::floor(std::max(pause, costMs * kPausePerCost));
}

// One step in the making.
struct Turn : Step {
  const Plan& plan;
  Ms now = 0;

  // Nobody has been asked or killed yet.
  bool isOpen() const { return state.phase < Phase::kStopping; }

  bool keepsLeftovers() const {
    return plan.leftovers == Leftovers::kWait || plan.leftovers == Leftovers::kKeep;
  }

  bool endsLeftovers() const { return state.leaving || plan.endsLeftovers(); }

  // Whatever ends the job now cuts nothing that was wanted, so the root's exit stays the cause.
  bool isDone() const {
    return state.phase == Phase::kLingering && !state.helping && !state.readers && !keepsLeftovers();
  }

  // The job only waits for its helpers' output. Whatever would end it lets them go with the rest.
  bool letsGo() const { return state.phase == Phase::kLingering && plan.leftovers == Leftovers::kRelease; }

  void enter(Phase phase, Ms spanMs) {
    state.phase = phase;
    state.phaseEndsAt = now + spanMs;
    state.lookAt = state.askRestAt = kNever;
    if (!isOpen()) state.timeoutAt = state.stopAt = state.killAt = kNever;
    if (phase > Phase::kStopping) state.sampleAt = kNever;
  }

  void begin(Effect tell, Reason reason) {
    if (!isDone()) state.reason = reason;
    effects.push_back(tell);
    if (state.rootExited) effects.push_back(Effect::kListLeftovers);
  }

  void stop(Reason reason, Ms graceMs) {
    if (letsGo()) return drainAndSettle();
    begin(Effect::kTellStop, reason);
    if (!plan.canAsk) return killNow();
    if (state.killAt != kNever) graceMs = std::max<Ms>(state.killAt - now, 0);
    enter(Phase::kStopping, graceMs);
    if (plan.stopOrder == StopOrder::kAll)
      return effects.push_back(state.askedWriters ? Effect::kAskRest : Effect::kAskAll);
    state.askRestAt = now + graceMs / 2;
    askOrphans();
  }

  // No system tells when a member further down loses its parent, so this is repeated.
  void askOrphans() {
    state.lookAt = now + kLookEveryMs;
    effects.push_back(Effect::kAskOrphans);
  }

  void kill(Reason reason) {
    if (letsGo()) return drainAndSettle();
    if (isOpen()) begin(Effect::kTellKill, reason);
    if (state.phase <= Phase::kStopping) killNow();
  }

  void killNow() {
    enter(Phase::kKilling, state.confirmMs);
    effects.push_back(Effect::kKill);
  }

  void end(Effect last) {
    enter(Phase::kEnded, kNever);
    effects.push_back(last);
  }

  void onStop(const Event& event) {
    if (!isOpen()) return;
    state.confirmMs = event.confirmMs.value_or(state.confirmMs);
    stop(event.reason, event.graceMs.value_or(plan.graceMs));
  }

  void onShutDown(Ms graceMs, Ms confirmMs) {
    state.confirmMs = confirmMs;
    if (isOpen()) {
      state.killAt = std::min(state.killAt, now + graceMs);
      return leave();
    }
    // It is never once the tree has been given up on.
    if (state.phaseEndsAt == kNever) return;
    const Ms leftMs = state.phase == Phase::kStopping ? graceMs : graceMs + confirmMs;
    state.phaseEndsAt = std::min(state.phaseEndsAt, now + leftMs);
  }

  // Stops the job, after its helpers if it has come that far.
  void leave() {
    if (state.phase != Phase::kLingering || letsGo()) return stop(Reason::kTerminate, plan.graceMs);
    state.leaving = true;
    look();
  }

  void onRootExit(bool othersRemain) {
    if (state.rootExited) return;
    state.rootExited = true;
    if (!othersRemain && state.phase != Phase::kKilling) return enter(Phase::kEmptying, kEmptyingMs);
    if (state.phase == Phase::kInterrupted && !plan.standsIn) return stop(Reason::kTerminate, plan.graceMs);
    if (state.askRestAt != kNever) return askOrphans();
    // An ending that is under way keeps its course, and its grace.
    if (state.phase != Phase::kRunning) return;
    enter(Phase::kLingering, kNever);
    state.lookedAt = state.idleSince = state.restingSince = now;
    look();
  }

  void onHostGone(bool interrupted) {
    state.hostGone = true;
    // A grace that is running is kept, unless the host would have to stay for it.
    if (plan.onHostExit == OnHostExit::kKill && (isOpen() || plan.holdsHost)) return kill(Reason::kKill);
    if (!isOpen()) return;
    if (plan.onHostExit == OnHostExit::kContinue) {
      // The owner leaves with the host, so that the root sees its parent change.
      if (plan.standsIn && keepsLeftovers()) end(Effect::kRelease);
      return;
    }
    if (interrupted && plan.standsIn && state.phase != Phase::kInterrupted) {
      state.helping = false;
      return enter(Phase::kInterrupted, plan.interruptMs);
    }
    if (!interrupted || state.rootExited) return leave();
    if (state.phase == Phase::kRunning) enter(Phase::kInterrupted, plan.graceMs);
  }

  void look() {
    state.lookAt = kNever;
    effects.push_back(Effect::kLook);
  }

  // Brings the clocks of a linger up to this look.
  void account(Activity activity, Helpers helpers) {
    // A host that is waiting for the job's end reads nothing.
    if (helpers == Helpers::kStalled && state.hostGone && plan.holdsHost) helpers = Helpers::kResting;
    const Ms passedMs = now - std::exchange(state.lookedAt, now);
    // A reader's time does not run while its writers have their grace.
    if (helpers != Helpers::kStalled && state.killWritersAt == kNever) state.helpedMs += passedMs;
    if (activity != Activity::kStalled) state.lingeredMs += passedMs;
    if (helpers != Helpers::kResting) state.restingSince = now;
    const bool helps = helpers == Helpers::kWorking || helpers == Helpers::kStalled ||
                       (helpers == Helpers::kResting && now - state.restingSince < kRestingMs);
    state.helping = helps && !state.drained;
    // Where work cannot be seen, whoever holds the output open may still have some to write.
    const bool idle = activity == Activity::kIdle || (activity == Activity::kUnseen && state.outputClosed);
    if (!idle || helpers == Helpers::kSettling) state.idleSince = now;
  }

  void onLooked(Activity activity, Helpers helpers, bool readers) {
    if (state.phase != Phase::kLingering) return;
    account(activity, helpers);
    state.readers = readers && !state.drained;
    state.lookAt = now + kLookEveryMs;
    // Even with no time for helpers, a reader must get to see the end of its input.
    const bool overdue = state.helpedMs >= std::max(plan.helperMs, state.askedWriters ? plan.graceMs / 2 : 0);
    if (state.helping) {
      state.killWritersAt = kNever;
      if (overdue) endsLeftovers() ? cutHelpers() : drainAndSettle();
      return;
    }
    const bool over = overdue || state.askedWriters || state.lingeredMs >= plan.lingerMs ||
                      now - state.idleSince >= kIdleMs;
    const bool inHurry =
        state.leaving || plan.leftovers == Leftovers::kKill || plan.leftovers == Leftovers::kRelease;
    if (!over && (helpers == Helpers::kSettling || (helpers == Helpers::kUnseen && !inHurry))) return;
    if (state.readers && endsLeftovers() && now < state.killWritersAt + state.confirmMs) {
      if (over || inHurry) endWriters();
      return;
    }
    drain();
    if (state.leaving && plan.leftovers != Leftovers::kKill) return stop(Reason::kTerminate, plan.graceMs);
    if (over || plan.leftovers != Leftovers::kStop) settleLeftovers();
  }

  // A `sort` whose pipe a server has inherited finishes only once that server has gone. The job lingers on
  // meanwhile, since the `sort` may yet be cut, and that would be the cause.
  void endWriters() {
    const bool asks = plan.canAsk && plan.leftovers != Leftovers::kKill;
    if (state.killWritersAt == kNever) {
      if (!std::exchange(state.askedWriters, true)) state.helpedMs = 0;
      state.killWritersAt = now + (asks ? plan.graceMs : 0);
      effects.push_back(Effect::kListLeftovers);
      if (asks) return effects.push_back(Effect::kAskWriters);
    }
    if (now < state.killWritersAt) return;
    if (!std::exchange(state.killedWriters, true) && asks) effects.push_back(Effect::kTellEscalation);
    effects.push_back(Effect::kKillWriters);
  }

  void drain() {
    if (std::exchange(state.helping, false) && plan.leftovers != Leftovers::kWait)
      effects.push_back(Effect::kTellUnfinished);
    state.readers = false;
    if (!std::exchange(state.drained, true)) effects.push_back(Effect::kTellDrained);
  }

  // For a job that leaves its background work alone: a helper becomes such work.
  void drainAndSettle() {
    drain();
    settleLeftovers();
  }

  void cutHelpers() {
    if (!letsGo()) state.overrun = Overrun{Limit::kLingerMs, state.helpedMs};
    plan.leftovers == Leftovers::kKill ? kill(Reason::kLimit) : stop(Reason::kLimit, plan.graceMs);
  }

  void settleLeftovers() {
    switch (plan.leftovers) {
      case Leftovers::kStop:
        return stop(Reason::kExit, plan.graceMs);
      case Leftovers::kKill:
        return kill(Reason::kExit);
      case Leftovers::kKeep:
        state.timeoutAt = kNever;
        [[fallthrough]];
      case Leftovers::kWait:
        return enter(Phase::kKept, kNever);
      case Leftovers::kRelease:
        return end(Effect::kRelease);
    }
  }

  void sampleIfDue() {
    if (now < state.sampleAt) return;
    state.sampleAt = kNever;
    effects.push_back(Effect::kSample);
  }

  void onSampled(const Event& event) {
    if (state.phase > Phase::kStopping) return;
    for (const Limit limit : {Limit::kMemoryBytes, Limit::kProcesses, Limit::kCpuMs}) {
      const double most = amountOf(limit, plan.limits);
      if (most > 0 && amountOf(limit, event.used) > most) return onOverrun(limit, event.used);
    }
    state.sampleAt = now + pauseAfter(event.used, event.costMs, plan);
  }

  void onOverrun(Limit limit, const Amounts& used) {
    if (isOpen() && !isDone() && !letsGo()) state.overrun = Overrun{limit, amountOf(limit, used)};
    kill(Reason::kLimit);
  }

  void onClock() {
    if (now >= state.killAt && state.helping) state.overrun = Overrun{Limit::kLingerMs, state.helpedMs};
    if (now >= state.killAt) return kill(state.helping ? Reason::kLimit : Reason::kTerminate);
    const bool timedOut = now >= state.timeoutAt;
    if (timedOut) onTimeout();
    if (now >= state.stopAt) return stop(Reason::kTerminate, plan.graceMs);
    if (timedOut) return;
    if (now >= state.phaseEndsAt) return onPhaseOver();
    if (now >= state.askRestAt) {
      state.lookAt = state.askRestAt = kNever;
      return effects.push_back(Effect::kAskRest);
    }
    if (now < state.lookAt) return;
    if (state.phase == Phase::kStopping) return askOrphans();
    look();
  }

  void onTimeout() {
    if (state.phase == Phase::kLingering && plan.leftovers != Leftovers::kWait) {
      if (!endsLeftovers()) return drainAndSettle();
      if (state.helping) return cutHelpers();
    }
    stop(Reason::kTimeout, plan.graceMs);
  }

  void onPhaseOver() {
    switch (state.phase) {
      case Phase::kInterrupted:
        return stop(Reason::kTerminate, plan.graceMs);
      case Phase::kStopping:
        effects.push_back(Effect::kTellEscalation);
        return killNow();
      case Phase::kEmptying:
      case Phase::kKilling:
        state.phaseEndsAt = kNever;
        return effects.push_back(Effect::kGiveUp);
      case Phase::kRunning:
      case Phase::kLingering:
      case Phase::kKept:
      case Phase::kEnded:
        return;
    }
  }

  void on(const Event& event) {
    switch (event.type) {
      case Event::Type::kStop:
        return onStop(event);
      case Event::Type::kStopLater:
        if (isOpen()) state.stopAt = std::min(state.stopAt, now + event.timeoutMs);
        return;
      case Event::Type::kShutDown:
        return onShutDown(event.graceMs.value_or(plan.graceMs), event.confirmMs.value_or(state.confirmMs));
      case Event::Type::kKill:
        return kill(event.reason);
      case Event::Type::kSetTimeout:
        if (isOpen()) state.timeoutAt = event.timeoutMs > 0 ? now + event.timeoutMs : kNever;
        return;
      case Event::Type::kAmend:
        if (state.phase == Phase::kLingering) look();
        if (state.phase == Phase::kKept && !keepsLeftovers()) settleLeftovers();
        return;
      case Event::Type::kRootExit:
        return onRootExit(event.othersRemain);
      case Event::Type::kGone:
        if (isOpen() && state.askedWriters)
          effects.push_back(plan.leftovers == Leftovers::kKill ? Effect::kTellKill : Effect::kTellStop);
        return end(Effect::kFinish);
      case Event::Type::kHostGone:
        return onHostGone(event.interrupted);
      case Event::Type::kOutputClosed:
        state.outputClosed = true;
        return;
      case Event::Type::kLooked:
        return onLooked(event.activity, event.helpers, event.readers);
      case Event::Type::kSampled:
        return onSampled(event);
      case Event::Type::kRefused:
        return onOverrun(event.limit, event.used);
      case Event::Type::kClock:
        onClock();
        return sampleIfDue();
    }
  }
};

}  // namespace

State start(const Plan& plan, Ms now) {
  State state;
  state.confirmMs = plan.confirmMs;
  if (plan.timeoutMs > 0) state.timeoutAt = now + plan.timeoutMs;
  state.sampleAt = now + pauseAfter({}, 0, plan);
  return state;
}

Step step(const State& state, const Event& event, const Plan& plan, Ms now) {
  Turn turn{{state, {}}, plan, now};
  if (state.phase != Phase::kEnded) turn.on(event);
  return {turn.state, std::move(turn.effects)};
}

Ms dueAt(const State& state) {
  return std::min({state.timeoutAt, state.stopAt, state.killAt, state.phaseEndsAt, state.lookAt,
                   state.askRestAt, state.sampleAt});
}

}  // namespace job::ending
