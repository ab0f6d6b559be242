#include "fork_watch.h"

namespace job {
namespace {

// A tree that forks without pause, as a build does, costs a tenth of a processor, after a burst of looks
// that may take 50 ms.
constexpr int64_t kRestPerCost = 10;
constexpr int64_t kBurstMicros = 50 * kMicrosPerMs;

}  // namespace

bool ForkWatch::takeDue() {
  if (works() && os::takeForks(watch_.get())) due_ = true;
  return now() >= restsUntil_ && std::exchange(due_, false);
}

void ForkWatch::follow(const std::vector<ProcessInfo>& members, int64_t costMicros) {
  if (!works()) return;
  std::set<uint64_t> watched;
  for (const ProcessInfo& member : members) {
    if (!member.runs() || !watched.insert(member.uniqueId).second || watched_.count(member.uniqueId) > 0)
      continue;
    os::watchForks(watch_.get(), member.pid);
    // It may have forked between the look and now.
    due_ = true;
  }
  watched_ = std::move(watched);
  // Looks that others ask for during a rest must not add up to a long one.
  restsUntil_ =
      std::clamp(restsUntil_, now() - kBurstMicros * kRestPerCost, now()) + costMicros * kRestPerCost;
}

}  // namespace job
