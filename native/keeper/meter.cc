#include "meter.h"

#include <sys/resource.h>

#include <map>

#include "../posix/memory.h"

namespace job {
namespace {

// Shared pages that are written to become private with no change in the cheap sum, so the costly measure is
// repeated. It then gets one part in this many of the keeper's time.
constexpr int64_t kTrustPerCost = 30;
// The peak may be too low by one part in this many.
constexpr int64_t kPeakPrecision = 8;
// A listing can miss a member, so even a tree at rest is read again.
constexpr int64_t kLongestRest = 400 * kMicrosPerMs;

int64_t cpuMicrosOf(int who) {
  rusage used{};
  getrusage(who, &used);
  return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * kMicrosPerSecond + used.ru_utime.tv_usec +
         used.ru_stime.tv_usec;
}

// With each shared page counted once.
int64_t measure(const std::vector<ProcessInfo>& members) {
  std::map<pid_t, const ProcessInfo*> byPid;
  for (const ProcessInfo& member : members) byPid[member.pid] = &member;
  std::vector<std::pair<const ProcessInfo*, int64_t>> shares;
  for (const ProcessInfo& member : members) {
    const auto parent = byPid.find(member.ppid);
    if (parent != byPid.end() && os::borrowsMemory(member, *parent->second)) continue;
    shares.emplace_back(&member, os::proportionalBytes(member.pid).value_or(INT64_MAX));
  }
  // One that has let go of its pages meanwhile has left its share to those that were measured later.
  int64_t total = 0;
  for (const auto& [member, share] : shares) total += std::min(share, os::heldBytes(*member).most);
  return total;
}

}  // namespace

// Each was reaped by the keeper or by a member that is still here.
int64_t finishedCpuMicros(const std::vector<ProcessInfo>& members) {
  int64_t micros = cpuMicrosOf(RUSAGE_CHILDREN);
  for (const ProcessInfo& member : members)
    micros += member.reapedCpuMicros + (member.runs() ? 0 : member.cpuMicros);
  return micros;
}

// A member whose CPU time is unchanged has neither allocated memory nor forked.
bool Meter::isAtRest() const {
  const auto hasNotRun = [](const std::pair<pid_t, int64_t>& seen) {
    return seen.second > 0 && os::exactCpuMicros(seen.first) == seen.second;
  };
  return settled_ && now() - readAt_ < kLongestRest &&
         std::all_of(cpuTimes_.begin(), cpuTimes_.end(), hasNotRun);
}

ending::Event Meter::sample(Tree& tree) {
  if (isAtRest()) return last_;
  const int64_t before = cpuMicrosOf(RUSAGE_SELF);
  const std::vector<ProcessInfo> members = tree.members();
  int64_t cpuMicros = finishedCpuMicros(members);
  int64_t running = 0;
  int64_t keepers = 0;
  int64_t sum = 0;
  int64_t largest = 0;
  const auto timesBefore = std::exchange(cpuTimes_, {});
  for (const ProcessInfo& member : members) {
    cpuTimes_.emplace_back(member.pid, member.state == 'R' ? 0 : member.cpuMicros);
    if (!member.runs()) continue;
    running++;
    if (isKeeper(member)) keepers++;
    cpuMicros += member.cpuMicros;
    const os::Held held = memoryLimit_ > 0 ? os::heldBytes(member) : os::Held{};
    sum += held.most;
    largest = std::max(largest, held.least);
  }
  // The keepers of nested jobs are not the user's. Any process can take their name, so only as many go
  // uncounted as the others can have: a keeper and its witness each.
  running -= std::min(keepers, 2 * (running - keepers));
  cpuMicros = std::max(cpuMicros, tally_.add(members));
  settled_ = !members.empty() && cpuTimes_ == timesBefore;
  readAt_ = now();

  last_.costMs = static_cast<double>(cpuMicrosOf(RUSAGE_SELF) - before) / kMicrosPerMs;
  last_.used = {static_cast<double>(memoryOf(members, sum, largest)), static_cast<double>(running),
                static_cast<double>(cpuMicros) / kMicrosPerMs};
  return last_;
}

// The truth lies between the largest member and the sum. It is measured only where the difference matters.
int64_t Meter::memoryOf(const std::vector<ProcessInfo>& members, int64_t sum, int64_t largest) {
  peakBytes_ = std::max(peakBytes_, largest);
  if (largest > memoryLimit_) return largest;
  const int64_t estimate = std::max(sum - (now() < trustedUntil_ ? sharedBytes_ : 0), largest);
  const bool mayBePeak = sum - sum / kPeakPrecision > std::max(peakBytes_, highestMeasuredSum_);
  if (estimate <= memoryLimit_ && !mayBePeak) return estimate;

  const int64_t before = cpuMicrosOf(RUSAGE_SELF);
  const int64_t measured = measure(members);
  trustedUntil_ = now() + (cpuMicrosOf(RUSAGE_SELF) - before) * kTrustPerCost;
  sharedBytes_ = std::max<int64_t>(sum - measured, 0);
  highestMeasuredSum_ = std::max(highestMeasuredSum_, sum);
  peakBytes_ = std::max(peakBytes_, measured);
  return measured;
}

}  // namespace job
