#pragma once

#include <set>

#include "tree.h"
#include "witness.h"

namespace job {

// The tree of a keeper that is a subreaper: every orphan becomes its child, so having no child proves the
// tree gone.
class SubreaperTree final : public Tree {
 public:
  // `hostSession` is for a job on a terminal, whose root leads no group.
  SubreaperTree(pid_t root, std::optional<pid_t> hostSession, Witness& witness)
      : root_(root), hostSession_(hostSession), witness_(witness) {}

  News collect() override;
  void noteFinished(bool on) override { notesFinished_ = on; }
  Instant nextLook() const override { return zombiesWait_ ? 0 : sweepAt_; }
  void stop(int signal) override;
  void broadcast(int signal) override;
  void kill() override;
  std::vector<ProcessInfo> members() override;

 private:
  // 0 once the root is reaped: only until then can its group id not have been reused.
  pid_t rootGroup() const { return hostSession_ ? 0 : root_; }
  bool isRootAlone() const;
  // Whether every child is the witness, or is spared.
  bool hasOnlyOutsiders() const;
  // Answers as `waitpid` does. `name` is set for a member whose end is to be noted.
  pid_t reapOne(int& status, std::optional<std::string>& name);
  void killGroupOf(pid_t zombie);

  pid_t root_;  // 0 once reaped
  std::optional<pid_t> hostSession_;
  Witness& witness_;
  // Children that have been sent KILL and are not reaped yet.
  std::set<pid_t> dying_;
  // Groups that have been sent KILL since the last sweep.
  std::set<pid_t> killedGroups_;
  bool notesFinished_ = false;
  bool zombiesWait_ = false;
  bool progressed_ = false;
  int64_t patienceMs_ = 0;
  Instant sweepAt_ = kNever;
};

}  // namespace job
