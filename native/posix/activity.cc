#include "activity.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "../common/inspect.h"
#include "dispositions.h"

namespace job {
namespace {

using ending::Activity;
using ending::Helpers;

// "Next to no work" is a twentieth of a core, with bursts of this much.
constexpr int64_t kTimePerAllowance = 20;
constexpr int64_t kAllowedBurstMicros = 25 * kMicrosPerMs;
// On a crowded system one that gets little CPU time is still runnable at every look.
constexpr int kStarvedLooks = 3;
// Reading the socket table costs milliseconds, and gets a tenth of the time at most.
constexpr int64_t kPausePerPortsCost = 10;

// A forked shell has wired up its descriptors long before it has used 10 ms of CPU time. Where time is
// counted only in ticks of that length, as in gVisor, a few ticks say nothing.
bool isYoung(const ProcessInfo& member) {
  constexpr int64_t kTickMicros = 10 * kMicrosPerMs;
  return member.cpuMicros < (member.cpuMicros % kTickMicros == 0 ? 10 : 1) * kTickMicros;
}

}  // namespace

ActivityMeter::Reading ActivityMeter::read(const std::vector<ProcessInfo>& members, pid_t session,
                                           bool keepsWork) {
  // The tree is not empty, so its members are hidden.
  if (members.empty()) return {};
  const bool first = lookedAt_ == 0;
  const Activity activity = update(members);
  if (!os::canSeeStreams()) return {activity, Helpers::kUnseen};
  const bool settling = findHelpers(members, session);
  findServers(members);
  const bool renewed = findProgress(members, keepsWork) && !first;
  onlyHelpers_ = !seen_.empty() && std::all_of(seen_.begin(), seen_.end(), [](const auto& each) {
    return each.second.helper && !each.second.serves && !each.second.aside;
  });
  Helpers helpers = judgeHelpers(keepsWork);
  if (helpers == Helpers::kResting && renewed) helpers = Helpers::kWorking;
  return {activity, helpers == Helpers::kNone && settling ? Helpers::kSettling : helpers};
}

std::vector<pid_t> ActivityMeter::writers() const {
  std::vector<pid_t> pids;
  for (const auto& [pid, seen] : seen_) {
    if (!seen.reader || seen.helper || seen.serves) pids.push_back(pid);
  }
  if (pids.size() == seen_.size()) pids.clear();
  return pids;
}

bool ActivityMeter::isStdio(os::StreamId id) const {
  return id != 0 && std::find(stdio_.begin(), stdio_.end(), id) != stdio_.end();
}

// Directly, or through a member that reads it.
bool ActivityMeter::holdsOutput(pid_t pid) const {
  const std::vector<os::StreamId> ids = os::outputsOf(pid);
  return std::any_of(ids.begin(), ids.end(),
                     [this](os::StreamId id) { return isStdio(id) || feeds_.count(id) > 0; });
}

// A writer outside the job is missed, and the pipe's reader then costs a helper's time.
void ActivityMeter::findHiddenWriters() {
  std::optional<std::set<os::StreamId>> written;
  for (auto& [reader, seen] : seen_) {
    if (seen.helper || !seen.input || !seen.input->hidesWriters) continue;
    if (!written) {
      written.emplace();
      for (const auto& each : seen_) {
        for (const os::StreamId id : os::outputsOf(each.first)) written->insert(id);
      }
    }
    seen.input->hasWriters = written->count(seen.input->id) > 0;
  }
}

// As `python3 - >log 2>&1 <<END &`, whose heredoc is a pipe. A shell has what it starts with `&` ignore INT
// and QUIT. A job that keeps its work does not wait for such a one, and neither would `child_process`.
bool ActivityMeter::isAside(pid_t pid) const {
  // Who holds a terminal or a file is not known.
  if (stdio_.size() <= STDOUT_FILENO || stdio_[STDOUT_FILENO] == 0 || holdsOutput(pid)) return false;
  const auto its = os::readDispositions(pid);
  return its && its->ignores(SIGINT) && its->ignores(SIGQUIT);
}

// Returns whether anybody reads a pipe.
bool ActivityMeter::readInputs(const std::vector<ProcessInfo>& members, pid_t session) {
  feeds_.clear();
  for (const ProcessInfo& member : members) {
    if (!member.runs()) continue;
    auto& input = seen_[member.pid].input;
    input = member.sid == session ? os::stdinOf(member.pid) : std::nullopt;
    if (input && isStdio(input->id)) input.reset();
    if (input) feeds_.insert(input->writingEnd);
  }
  // Node gives every child a socket by default, so one counts only if it has input or the output depends on
  // it.
  for (auto& [pid, seen] : seen_) {
    if (seen.input && seen.input->isSocket && !seen.input->hasData && !holdsOutput(pid)) seen.input.reset();
  }
  findHiddenWriters();
  return !feeds_.empty();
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
    seen.runnableLooks = member.isBusy() ? seen.runnableLooks + 1 : 0;
    seen.waitsToWrite = seen.runnableLooks == 0 && os::isWaitingToWrite(member.pid);
    seen.waitsForReader = seen.waitsToWrite && isStdio(os::streamOf(member.pid, STDOUT_FILENO));
    seen.outlivedRoot |= first;
    // Its parent may have forked it and exited since the last look.
    seen.helper |= isNew && onlyHelpers_;
    if (seen.helper && !seen.serves) excessMicros_ += usedMicros;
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
    if (readInputs(members, session)) rounds = 2;
    for (const ProcessInfo& member : members) {
      if (!member.runs() || seen_[member.pid].helper) continue;
      Seen& seen = seen_[member.pid];
      const auto& input = seen.input;
      const auto found = seen_.find(member.ppid);
      static const Seen kStranger{};
      const Seen& parent = found == seen_.end() ? kStranger : found->second;
      seen.helper = (parent.helper && !parent.serves) || (input && !input->hasWriters);
      seen.aside = seen.helper && (parent.helper ? parent.aside : isAside(member.pid));
      // In `reader < <(writer)` the writer is the reader's child.
      const bool feedsParent = parent.input && parent.input->writingEnd != 0 &&
                               parent.input->writingEnd == os::streamOf(member.pid, STDOUT_FILENO);
      seen.reader = input || (parent.reader && !feedsParent);
      if (seen.serves) continue;
      const bool runnable = seen.runnableLooks > 0;
      settling |= runnable && seen.outlivedRoot && member.sid == session && isYoung(member);
      settling |= input && (input->hasData || runnable || seen.waitsToWrite);
    }
  }
  return settling;
}

// A server takes along the wrappers that wait for it, such as npm, and their children, but for those with a
// pipe of their own, as in `server > >(logger)`.
void ActivityMeter::findServers(const std::vector<ProcessInfo>& members) {
  std::vector<int> candidates;
  std::map<pid_t, pid_t> parents;
  for (const ProcessInfo& member : members) {
    if (!member.runs()) continue;
    parents[member.pid] = member.ppid;
    const Seen& seen = seen_[member.pid];
    if ((seen.helper || seen.reader) && !seen.serves) candidates.push_back(member.pid);
  }
  if (candidates.empty()) return;
  Listeners listeners;
  if (const Instant began = now(); began >= portsDueAt_ && !os::readListeners(candidates, listeners))
    portsDueAt_ = now() + (now() - began) * kPausePerPortsCost;
  for (const Listener& listener : listeners.found) {
    for (pid_t pid = listener.pid; parents.count(pid) > 0 && !seen_[pid].serves; pid = parents[pid])
      seen_[pid].serves = true;
  }
  for (const pid_t pid : candidates) {
    const auto parent = seen_.find(parents[pid]);
    if (parent == seen_.end() || !parent->second.serves) continue;
    Seen& seen = seen_[pid];
    seen.serves |= !seen.input || seen.input->id == parent->second.input.value_or(os::InputPipe{}).id;
  }
}

// Whether a helper is new or has written, as `xargs` does that has read all its input. Its rest then begins
// anew. A job that keeps its work loses nothing of a helper but output, so there only those that hold the
// output count.
bool ActivityMeter::findProgress(const std::vector<ProcessInfo>& members, bool keepsWork) {
  bool found = false;
  for (const ProcessInfo& member : members) {
    if (!member.runs() || !seen_[member.pid].helper || seen_[member.pid].serves) continue;
    const os::Written total = os::writtenBy(member.pid);
    const auto before = std::exchange(seen_[member.pid].written, total);
    const int64_t bytes = before ? total.bytes - before->bytes : 0;
    // Threads wake each other by writing 8 bytes to an eventfd.
    const bool wrote = bytes > 0 && (member.threads == 1 || bytes != 8 * (total.calls - before->calls));
    found = found || ((!before || wrote) && (!keepsWork || holdsOutput(member.pid)));
  }
  return found;
}

Helpers ActivityMeter::judgeHelpers(bool keepsWork) const {
  bool found = false;
  bool working = excessMicros_ > kAllowedBurstMicros;
  for (const auto& [pid, seen] : seen_) {
    if (!seen.helper || seen.serves || (seen.aside && keepsWork)) continue;
    if (seen.waitsForReader) return Helpers::kStalled;
    found = true;
    working = working || seen.waitsToWrite || seen.runnableLooks >= kStarvedLooks ||
              (seen.input && seen.input->hasData);
  }
  if (!found) return Helpers::kNone;
  return working ? Helpers::kWorking : Helpers::kResting;
}

}  // namespace job
