#pragma once

#include <unordered_map>
#include <unordered_set>

#include "../posix/signalling.h"
#include "tree.h"
#include "witness.h"

namespace job {

// The tree of a keeper that cannot adopt orphans: what snapshots of the process table show to be the job's.
// That is the root, the members of earlier snapshots, their children, and all in a session that the keeper or
// a member began.
class GroupTree final : public Tree {
 public:
  GroupTree(pid_t root, pid_t hostSession, Witness& witness);

  News collect() override;
  Instant nextLook() const override { return nextLook_; }
  void stop(int signal) override;
  void broadcast(int signal) override;
  void kill() override;
  std::vector<ProcessInfo> members() override;

 private:
  using Members = std::vector<ProcessInfo>;

  std::optional<Members> snapshot();
  // By whole groups, except those that hold one of `spared`.
  void send(const Members& members, Signal signal, const Members& spared = {}) const;
  void lookSoon();
  void lookLater();

  const pid_t root_;
  bool rootExited_ = false;
  Witness& witness_;
  // Shared with strangers, so never the job's; 0 unless the job is on a terminal.
  pid_t hostSession_;
  std::unordered_map<pid_t, int64_t> startTimes_;
  std::unordered_set<pid_t> sessions_;
  Instant snapshotAt_ = 0;
  bool killing_ = false;
  Instant lookingSince_ = 0;
  Instant nextLook_ = kNever;
};

}  // namespace job
