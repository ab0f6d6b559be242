// Plays lines against native/ending. Each is a message as the host writes it, with the time in `at`; a
// "plan" begins a new job. Each gets a line back: the phase, the reason, when the clock is due, the effects.
#include <cstdio>
#include <iostream>

#include "../../native/ending/ending.cc"  // NOLINT(bugprone-suspicious-include)
#include "../../native/ending/wire.h"

using namespace job;
using namespace job::ending;

namespace {

constexpr std::array kPhases{"running",  "lingering", "kept",    "interrupted",
                             "stopping", "emptying",  "killing", "ended"};
constexpr std::array kEffects{
    "tell-stop", "tell-kill",      "tell-escalation", "tell-unfinished", "tell-drained", "look",
    "sample",    "list-leftovers", "ask-all",         "ask-orphans",     "ask-writers",  "kill-writers",
    "ask-rest",  "kill",           "give-up",         "release",         "finish"};

// What an owner sees for itself never travels on the real wire.
Event readEvent(Fields& fields, Plan& plan) {
  if (const auto order = readOrder(fields, plan)) return *order;
  Event event;
  if (fields.name() == "root-exit") event.type = Event::Type::kRootExit;
  if (fields.name() == "gone") event.type = Event::Type::kGone;
  if (fields.name() == "host-gone") event.type = Event::Type::kHostGone;
  if (fields.name() == "looked") event.type = Event::Type::kLooked;
  if (fields.name() == "sampled") event.type = Event::Type::kSampled;
  if (fields.name() == "refused") event.type = Event::Type::kRefused;
  readAmounts(fields, event.used);
  fields.readNumber("costMs", event.costMs);
  fields.readChoice("limit", kLimitNames, event.limit);
  fields.readChoice("activity", kActivityNames, event.activity);
  fields.readChoice("helpers", kHelpersNames, event.helpers);
  fields.readNumber("readers", event.readers);
  fields.readNumber("othersRemain", event.othersRemain);
  fields.readNumber("interrupted", event.interrupted);
  return event;
}

}  // namespace

int main() {
  Plan plan;
  Step last;
  for (std::string line; std::getline(std::cin, line);) {
    Fields fields(line);
    Ms now = 0;
    fields.readNumber("at", now);
    if (fields.name() == "plan") {
      plan = {};
      readPlan(fields, plan);
      fields.readNumber("canAsk", plan.canAsk);
      fields.readNumber("holdsHost", plan.holdsHost);
      fields.readNumber("cores", plan.cores);
      last = {start(plan, now), {}};
    } else {
      last = step(last.state, readEvent(fields, plan), plan, now);
    }
    if (!fields.ok()) return 1;
    const State& state = last.state;
    printf("%s %s", kPhases.at(static_cast<size_t>(state.phase)), nameOf(state.reason));
    if (state.overrun) printf(":%s=%.0f", nameOf(state.overrun->limit), state.overrun->used);
    printf(" %.1f", dueAt(state));
    for (const Effect effect : last.effects) printf(" %s", kEffects.at(static_cast<size_t>(effect)));
    printf("\n");
  }
}
