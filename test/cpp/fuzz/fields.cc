#include "ending/wire.h"
#include "fuzz.h"

static void fuzz(std::string_view input) {
  job::Fields fields(input);
  REQUIRE(fields.ok() == (input.empty() || input.back() == '\0'));
  for (const char* value : fields.all("reason")) {
    REQUIRE(input.find(std::string("reason=") + value + '\0') != std::string_view::npos);
  }
  job::ending::Plan plan;
  const auto order = job::ending::readOrder(fields, plan);
  if (!order) return;
  REQUIRE(order->graceMs.value_or(0) >= 0 && order->confirmMs.value_or(0) >= 0);
  REQUIRE(order->timeoutMs >= 0 && plan.timeoutMs >= 0 && plan.lingerMs >= 0);
  REQUIRE(plan.stopOrder <= job::ending::StopOrder::kParentsFirst);
  REQUIRE(static_cast<size_t>(order->reason) < job::ending::kReasonNames.size());
}
