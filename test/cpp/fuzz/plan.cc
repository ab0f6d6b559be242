#include "keeper/plan.h"

#include <cstring>

#include "fuzz.h"

// `execve` follows these pointers, so each must be a whole string inside the message.
static void fuzz(std::string_view input) {
  const auto plan = job::parsePlan(job::Fields(input));
  if (!plan) return;
  const auto inside = [input](const char* text) {
    return text >= input.data() && text + strlen(text) < input.data() + input.size();
  };
  REQUIRE(plan->ending.timeoutMs >= 0 && plan->ending.graceMs >= 0 && plan->argv.size() >= 2);
  REQUIRE(inside(plan->file) && (*plan->cwd == '\0' || inside(plan->cwd)));
  for (const auto* list : {&plan->argv, &plan->env}) {
    REQUIRE(list->back() == nullptr);
    for (size_t index = 0; index + 1 < list->size(); index++) REQUIRE(inside((*list)[index]));
  }
  for (const char* text : {plan->cgroup, plan->stdio}) REQUIRE(*text == '\0' || inside(text));
  for (const double limit : plan->ending.limits) REQUIRE(limit >= 0);
  REQUIRE(plan->ending.lingerMs >= 0 && plan->ptyMaster >= -1);

  // Whatever PATH holds, only the file that was asked for is run.
  const std::string file = plan->file;
  const auto places = job::placesToLook(*plan);
  REQUIRE(!places.empty());
  for (const std::string& place : places) {
    const size_t folderEnd = place.rfind('/');
    REQUIRE(place == file || (folderEnd != std::string::npos && place.substr(folderEnd + 1) == file));
  }
}
