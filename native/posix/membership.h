#pragma once

#include <map>
#include <set>

#include "clock.h"
#include "kinship.h"

namespace job {

// What the process table proves to be one keeper's job: the keeper's children and session, the members of
// earlier looks, their children, and every session that a member is in but the host's. Where there are
// unique ids, also whoever names one of these as its original parent or its responsible process. It serves a
// keeper that cannot adopt orphans, and a host whose keeper is dead or silent.
class Membership {
 public:
  // `hostSession` is the one that the job was started in. The host may have left it since.
  Membership(pid_t keeper, pid_t hostSession,
             os::Responsibility responsibility = os::Responsibility::kLeftOut)
      : keeper_(keeper),
        keeperId_(keeper > 0 ? os::uniqueIdOf(keeper) : 0),
        hostSession_(hostSession),
        responsibility_(responsibility) {}

  void remember(const ProcessInfo& member) {
    startTimes_[member.pid] = member.startTime;
    uniqueIds_.insert(member.uniqueId);
  }
  // Oldest first, with zombies. Nothing if the table cannot be read.
  std::optional<std::vector<ProcessInfo>> look();
  // Whether the last look showed every process of that session to be a member.
  bool ownsSession(pid_t session) const { return sessions_.count(session) > 0; }

 private:
  bool isKin(const ProcessInfo& process) const;

  pid_t keeper_;
  uint64_t keeperId_;
  pid_t hostSession_;
  os::Responsibility responsibility_;
  // A look finds all children of those who have gone since the one before, so only the living are kept.
  std::set<uint64_t> uniqueIds_;
  std::map<pid_t, int64_t> startTimes_;
  std::set<pid_t> sessions_;
  Instant lookedAt_ = 0;
};

}  // namespace job
