#include "outliving.h"

#include <unistd.h>

#include <algorithm>

#include "nested.h"

namespace job {
namespace {

// A limit that is further below the keeper's was set by somebody else.
constexpr rlim_t kDeepestNesting = 64;

bool sparing = false;
bool marked = false;
// The lowest limit that this keeper has had.
std::optional<rlim_t> lowestOwn;

bool hasKeeperOutside() {
  if (!os::canSeeProcesses()) return false;
  // Bounded, since a pid can be reused during the walk.
  constexpr int kMostAncestors = 1024;
  auto ancestor = os::readProcess(getppid());
  for (int count = 0; ancestor && count < kMostAncestors; count++) {
    if (isKeeper(*ancestor)) return true;
    ancestor = ancestor->ppid > 0 ? os::readProcess(ancestor->ppid) : std::nullopt;
  }
  return false;
}

}  // namespace

void spareOutliving() {
  sparing = os::canSeeProcesses();
  lowestOwn = os::exchangeMark(0);
}

void showSparing() {
  const rlimit none{};
  if (sparing && lowestOwn) setrlimit(RLIMIT_NPROC, &none);
}

bool sparesOutliving() { return sparing; }

bool isSpared(pid_t pid) {
  const auto mark = sparing ? os::exchangeMark(pid) : std::nullopt;
  return mark && lowestOwn && *mark < *lowestOwn && *lowestOwn - *mark <= kDeepestNesting;
}

void markOutliving(bool outlives, const std::vector<ProcessInfo>& members) {
  if (outlives == marked || (outlives && !hasKeeperOutside())) return;
  const rlim_t own = os::exchangeMark(0).value_or(0);
  if (outlives && own == 0) return;
  marked = outlives;
  const rlim_t mark = outlives ? own - 1 : own + 1;
  lowestOwn = std::min(own, mark);
  os::exchangeMark(0, mark);
  for (const ProcessInfo& member : members) os::exchangeMark(member.pid, mark);
}

}  // namespace job
