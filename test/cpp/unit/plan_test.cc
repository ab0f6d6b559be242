#include "keeper/plan.h"

#include "check.h"

using namespace job;
using namespace std::literals;

namespace {

enum Position { kMechanism, kLeftovers, kOnHostExit, kTimeout = 4, kGrace = 6, kUid, kCount = 12 };

const std::vector<std::string> kFields{
    "watched-group", "release", "continue", "1",    "4294967296", "2",  "50", "7", "-1", "/a",
    "1110",          "sh",      "2",        "zero", "",           "A=1"};

std::string join(const std::vector<std::string>& fields) {
  std::string text;
  for (const std::string& field : fields) text.append(field).push_back('\0');
  return text;
}

bool acceptedWith(Position position, const char* value) {
  std::vector<std::string> fields = kFields;
  fields[position] = value;
  return parsePlan(Fields(join(fields))).has_value();
}

}  // namespace

TEST("each field of a plan lands in its place") {
  const std::string text = join(kFields);
  const auto plan = parsePlan(Fields(text));
  CHECK(plan && plan->mechanism == Mechanism::kWatchedGroup && plan->terminal);
  CHECK(plan->leftovers == Leftovers::kRelease && plan->onHostExit == OnHostExit::kContinue);
  CHECK(plan->timeoutMs == 4294967296 && plan->stopSignal == 2 && plan->graceMs == 50);
  CHECK(plan->uid == 7 && plan->gid == -1);
  CHECK(plan->cwd == "/a"sv && plan->stdio == "1110" && plan->file == "sh"sv);
  CHECK(plan->argv.size() == 3 && plan->argv[0] == "zero"sv && plan->argv[1] == ""sv && !plan->argv[2]);
  CHECK(plan->env.size() == 2 && plan->env[0] == "A=1"sv && !plan->env[1]);
}

TEST("a plan with an unknown choice, a negative time or an id out of range is refused") {
  CHECK(acceptedWith(kMechanism, "subreaper"));
  CHECK(!acceptedWith(kMechanism, "taskkill"));
  CHECK(!acceptedWith(kLeftovers, "continue"));
  CHECK(!acceptedWith(kOnHostExit, "wait"));
  CHECK(!acceptedWith(kTimeout, "-1"));
  CHECK(!acceptedWith(kGrace, "-1"));
  CHECK(!acceptedWith(kUid, "4294967296"));
}

TEST("a plan is refused at once if it counts no arguments, or more than it has") {
  for (const char* count : {"0", "-1", "4", "9223372036854775807"}) CHECK(!acceptedWith(kCount, count));
}

TEST("a plan that is cut before the end of its arguments is refused") {
  const std::string text = join(kFields);
  for (size_t size = 0; size < text.find("A=1"); size++) CHECK(!parsePlan(Fields({text.data(), size})));
}
