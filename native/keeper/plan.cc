#include "plan.h"

#include <algorithm>
#include <initializer_list>

namespace job {
namespace {

// `names` are in the order of the enum.
template <typename Enum>
bool readChoice(Fields& fields, std::initializer_list<std::string_view> names, Enum& choice) {
  const auto* found = std::find(names.begin(), names.end(), fields.text());
  if (found == names.end()) return false;
  choice = static_cast<Enum>(found - names.begin());
  return true;
}

}  // namespace

std::optional<Plan> parsePlan(Fields fields) {
  Plan plan;
  const bool known = readChoice(fields, {"subreaper", "watched-group"}, plan.mechanism) &&
                     readChoice(fields, {"stop", "kill", "wait", "release"}, plan.leftovers) &&
                     readChoice(fields, {"stop", "kill", "continue"}, plan.onHostExit);
  plan.terminal = fields.number() != 0;
  plan.timeoutMs = fields.number();
  plan.stopSignal = fields.number<int>();
  plan.graceMs = fields.number();
  plan.uid = fields.number<int>();
  plan.gid = fields.number<int>();
  plan.cwd = fields.text();
  plan.stdio = fields.text();
  plan.file = fields.text();
  for (int64_t left = fields.number(); left > 0 && fields.ok(); left--) plan.argv.push_back(fields.text());
  while (!fields.atEnd()) plan.env.push_back(fields.text());
  if (!known || !fields.ok() || plan.argv.empty() || plan.timeoutMs < 0 || plan.graceMs < 0)
    return std::nullopt;
  plan.argv.push_back(nullptr);
  plan.env.push_back(nullptr);
  return plan;
}

}  // namespace job
