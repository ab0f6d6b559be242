#pragma once

#include "../posix/membership.h"
#include "../posix/signalling.h"
#include "fork_watch.h"
#include "tree.h"
#include "witness.h"

namespace job {

// The tree of a keeper that cannot adopt orphans, and so goes by the process table.
class GroupTree final : public Tree {
 public:
  GroupTree(pid_t root, bool terminal, Membership membership, Witness& witness);

  News collect() override;
  Instant nextLook() const override { return std::min(nextLook_, forks_.nextLook()); }
  int newsDescriptor() const override { return forks_.descriptor(); }
  void stop(int signal) override;
  void broadcast(int signal) override;
  void kill() override;
  std::vector<ProcessInfo> members() override;

 private:
  using Members = std::vector<ProcessInfo>;

  std::optional<Members> snapshot();
  // By whole groups, except those that hold one of `spared`.
  void send(const Members& members, Signal signal, const Members& spared = {}) const;
  void lookLater();

  const pid_t root_;
  const bool rootLeadsGroup_;
  bool rootExited_ = false;
  Witness& witness_;
  Membership membership_;
  ForkWatch forks_;
  bool killing_ = false;
  Instant lookingSince_ = 0;
  Instant nextLook_ = kNever;
};

}  // namespace job
