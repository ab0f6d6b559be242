#include "membership.h"

#include <tuple>

namespace job {
namespace {
// launchd's, which a process can be born into and cannot join.
constexpr pid_t kFirstSession = 1;
}  // namespace

bool Membership::isKin(const ProcessInfo& process) const {
  const auto isOurs = [this](uint64_t id) {
    return id != 0 && (id == keeperId_ || uniqueIds_.count(id) > 0);
  };
  // A service that launchd starts for a member can have the member's responsible process.
  return isOurs(process.parentUniqueId) || (isOurs(process.responsibleId) && process.sid > kFirstSession);
}

std::optional<std::vector<ProcessInfo>> Membership::look() {
  auto table = os::readProcessTable(keeperId_, responsibility_);
  if (!table) return std::nullopt;
  // This puts parents before their children.
  std::sort(table->begin(), table->end(), [](const ProcessInfo& a, const ProcessInfo& b) {
    return std::tie(a.startTime, a.uniqueId, a.pid) < std::tie(b.startTime, b.uniqueId, b.pid);
  });
  const auto isKnown = [this](const ProcessInfo& process) {
    const auto known = startTimes_.find(process.pid);
    return known != startTimes_.end() && known->second == process.startTime;
  };

  // A session whose known members have all gone stays the job's only from one look to the next.
  constexpr int64_t kSessionMemory = 500 * kMicrosPerMs;
  std::set<pid_t> sessions;
  if (now() - lookedAt_ < kSessionMemory) sessions = sessions_;
  sessions.insert(keeper_);
  std::map<pid_t, int64_t> found{{keeper_, 0}};
  const pid_t self = getpid();
  for (const ProcessInfo& process : *table) {
    // The runtime reaps a keeper that it started, so even that id can pass to a stranger.
    const bool isKeeper = process.pid == keeper_ && (process.pid == self || process.ppid == self);
    if (isKeeper || isKnown(process)) continue;
    sessions.erase(process.pid);
    found.erase(process.pid);
  }

  for (size_t before = SIZE_MAX; before != found.size();) {
    before = found.size();
    for (const ProcessInfo& process : *table) {
      const auto parent = found.find(process.ppid);
      const bool ofMember = parent != found.end() && parent->second <= process.startTime;
      if (process.pid == keeper_ || process.pid == self) continue;
      if (!ofMember && !isKnown(process) && sessions.count(process.sid) == 0 && !isKin(process)) continue;
      found.emplace(process.pid, process.startTime);
      uniqueIds_.insert(process.uniqueId);
      // A session with a member's id is that member's, even where a zombie does not show its own.
      sessions.insert(process.pid);
      if (process.sid > kFirstSession && process.sid != hostSession_) sessions.insert(process.sid);
    }
  }

  found.erase(keeper_);
  std::vector<ProcessInfo> members;
  sessions_.clear();
  uniqueIds_.clear();
  for (ProcessInfo& process : *table) {
    if (found.count(process.pid) == 0) continue;
    if (sessions.count(process.sid) > 0) sessions_.insert(process.sid);
    uniqueIds_.insert(process.uniqueId);
    members.push_back(std::move(process));
  }
  startTimes_ = std::move(found);
  lookedAt_ = now();
  return members;
}

}  // namespace job
