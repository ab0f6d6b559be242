#include "activity.h"

#include <algorithm>
#include <utility>

namespace job {
namespace {

using ending::Activity;
using ending::Helpers;

// A forked shell has wired up its descriptors long before it has used this much CPU time.
constexpr int64_t kYoungMicros = 10 * kMicrosPerMs;
// "Next to no work" is a twentieth of a core, with bursts of this much.
constexpr int64_t kTimePerAllowance = 20;
constexpr int64_t kAllowedBurstMicros = 25 * kMicrosPerMs;
// On a crowded system one that gets little CPU time is still runnable at every look.
constexpr int kStarvedLooks = 3;

}  // namespace

ActivityMeter::Reading ActivityMeter::read(const std::vector<ProcessInfo>& members, pid_t session) {
  // The tree is not empty, so its members are hidden.
  if (members.empty()) return {};
  const Activity activity = update(members);
  if (!os::canSeeStreams()) return {activity, Helpers::kUnseen};
  const bool settling = findHelpers(members, session);
  const Helpers helpers = judgeHelpers(session, members);
  return {activity, helpers == Helpers::kNone && settling ? Helpers::kSettling : helpers};
}

std::vector<pid_t> ActivityMeter::readers() const {
  std::vector<pid_t> pids;
  for (const auto& [pid, seen] : seen_) {
    if (seen.reader && !seen.helper) pids.push_back(pid);
  }
  return pids;
}

bool ActivityMeter::isStdio(os::StreamId id) const {
  return id != 0 && std::find(stdio_.begin(), stdio_.end(), id) != stdio_.end();
}

std::optional<os::InputPipe> ActivityMeter::inputOf(const ProcessInfo& member, pid_t session) const {
  const auto input = member.sid == session ? os::stdinOf(member.pid) : std::nullopt;
  return input && !isStdio(input->id) ? input : std::nullopt;
}

Activity ActivityMeter::update(const std::vector<ProcessInfo>& members) {
  const bool first = lookedAt_ == 0;
  const int64_t passedMicros = first ? 0 : now() - lookedAt_;
  lookedAt_ = now();
  const auto before = std::exchange(seen_, {});
  bool busy = false;
  bool stalled = false;
  for (const ProcessInfo& member : members) {
    if (!member.runs()) continue;
    const auto known = before.find(member.pid);
    const bool isNew = known == before.end() || known->second.startTime != member.startTime;
    Seen& seen = seen_[member.pid] = isNew ? Seen{member.startTime} : known->second;
    const int64_t cpuMicros = member.cpuMicros + member.reapedCpuMicros;
    const int64_t usedMicros = cpuMicros - std::exchange(seen.cpuMicros, cpuMicros);
    // One that waits for a processor, a disk or a slow reader uses no time, and is not done.
    seen.runnableLooks = member.state == 'R' || member.state == 'D' ? seen.runnableLooks + 1 : 0;
    seen.waitsToWrite = seen.runnableLooks == 0 && os::isWaitingToWrite(member.pid);
    seen.waitsForReader = seen.waitsToWrite && isStdio(os::stdoutOf(member.pid));
    seen.outlivedRoot |= first;
    if (seen.helper) excessMicros_ += usedMicros;
    busy |= isNew || usedMicros != 0 || seen.runnableLooks > 0 || seen.waitsToWrite;
    stalled |= seen.waitsForReader && usedMicros == 0;
  }
  excessMicros_ =
      std::clamp<int64_t>(excessMicros_ - passedMicros / kTimePerAllowance, 0, 2 * kAllowedBurstMicros);
  if (stalled) return Activity::kStalled;
  return busy || seen_.size() != before.size() ? Activity::kBusy : Activity::kIdle;
}

// Returns whether a member that is no helper may be about to become one, or is passing input on.
bool ActivityMeter::findHelpers(const std::vector<ProcessInfo>& members, pid_t session) {
  bool settling = seen_.empty();
  // Twice if anybody reads a pipe: a helper that exits during the first round may be its last writer.
  for (int rounds = 1, round = 0; round < rounds; round++) {
    for (const ProcessInfo& member : members) {
      if (!member.runs() || seen_[member.pid].helper) continue;
      Seen& seen = seen_[member.pid];
      const auto parent = seen_.find(member.ppid);
      const auto input = inputOf(member, session);
      seen.helper = (parent != seen_.end() && parent->second.helper) || (input && !input->hasWriters);
      seen.reader = input || (parent != seen_.end() && parent->second.reader);
      if (input) rounds = 2;
      const bool runnable = seen.runnableLooks > 0;
      settling |= runnable && seen.outlivedRoot && member.sid == session && member.cpuMicros < kYoungMicros;
      settling |= input && (input->hasData || runnable || seen.waitsToWrite);
    }
  }
  return settling;
}

Helpers ActivityMeter::judgeHelpers(pid_t session, const std::vector<ProcessInfo>& members) {
  bool found = false;
  bool working = excessMicros_ > kAllowedBurstMicros;
  for (const ProcessInfo& member : members) {
    if (!member.runs() || !seen_[member.pid].helper) continue;
    const Seen& seen = seen_[member.pid];
    if (seen.waitsForReader) return Helpers::kStalled;
    found = true;
    working = working || seen.waitsToWrite || seen.runnableLooks >= kStarvedLooks ||
              inputOf(member, session).value_or(os::InputPipe{}).hasData;
  }
  if (!found) return Helpers::kNone;
  return working ? Helpers::kWorking : Helpers::kResting;
}

}  // namespace job
