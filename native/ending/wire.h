// Plans and orders as the host writes them (lib/backends/wire.ts), for every native owner.
#pragma once

#include <array>

#include "../common/fields.h"
#include "ending.h"

namespace job::ending {

constexpr std::array kReasonNames{"exit", "terminate", "kill", "timeout", "abort", "limit", "lease"};

inline const char* nameOf(Reason reason) { return kReasonNames[static_cast<size_t>(reason)]; }

inline constexpr std::array kLimitNames{"memoryBytes", "processes", "cpuMs", "lingerMs"};

inline const char* nameOf(Limit limit) { return kLimitNames[static_cast<size_t>(limit)]; }

inline constexpr std::array kActivityNames{"busy", "idle", "stalled", "unseen"};
inline constexpr std::array kHelpersNames{"none", "settling", "working", "resting", "stalled", "unseen"};

inline void readAmounts(Fields& fields, Amounts& amounts) {
  for (size_t each = 0; each < amounts.size(); each++)
    fields.readNumber<int64_t>(kLimitNames[each], amounts[each]);
}

// What the message does not name stays as it is.
inline void readPlan(Fields& fields, Plan& plan) {
  fields.readNumber<int64_t>("timeoutMs", plan.timeoutMs);
  fields.readNumber<int64_t>("graceMs", plan.graceMs);
  fields.readNumber<int64_t>("confirmMs", plan.confirmMs);
  fields.readNumber<int64_t>("lingerMs", plan.lingerMs);
  fields.readNumber<int64_t>("helperMs", plan.helperMs);
  fields.readNumber<int64_t>("interruptMs", plan.interruptMs);
  fields.readNumber("standsIn", plan.standsIn);
  fields.readChoice("leftovers", std::array{"stop", "kill", "wait", "release", "keep"}, plan.leftovers);
  fields.readChoice("onHostExit", std::array{"stop", "kill", "continue"}, plan.onHostExit);
  fields.readChoice("stopOrder", std::array{"all", "parents-first"}, plan.stopOrder);
  readAmounts(fields, plan.limits);
}

// Nothing for a message that is no order, or is malformed. An amendment changes `plan`.
inline std::optional<Event> readOrder(Fields& fields, Plan& plan) {
  Event event;
  if (fields.name() == "stop") {
    event.type = Event::Type::kStop;
  } else if (fields.name() == "stop-later") {
    event.type = Event::Type::kStopLater;
  } else if (fields.name() == "shut-down") {
    event.type = Event::Type::kShutDown;
  } else if (fields.name() == "kill") {
    event.type = Event::Type::kKill;
  } else if (fields.name() == "set-timeout") {
    event.type = Event::Type::kSetTimeout;
  } else if (fields.name() == "amend") {
    event.type = Event::Type::kAmend;
    readPlan(fields, plan);
  } else if (fields.name() == "output-closed") {
    event.type = Event::Type::kOutputClosed;
  } else {
    return std::nullopt;
  }
  Ms ms = 0;
  fields.readNumber<int64_t>("timeoutMs", event.timeoutMs);
  fields.readChoice("reason", kReasonNames, event.reason);
  if (fields.readNumber<int64_t>("graceMs", ms)) event.graceMs = ms;
  if (fields.readNumber<int64_t>("confirmMs", ms)) event.confirmMs = ms;
  return fields.ok() ? std::optional(event) : std::nullopt;
}

}  // namespace job::ending
