#pragma once

#include <map>
#include <string_view>

#include "tree.h"

namespace job {

// A tree without its wrappers. A sandbox kills all that is inside once its own processes end, so those get no
// signal that is meant for the job, and the stop request only after every other member has gone.
class WrappedTree final : public Tree {
 public:
  explicit WrappedTree(Tree& whole) : whole_(whole) {}

  // `pids` is a list with commas. Whoever is no member by now is left out.
  void spare(std::string_view pids);
  // The others are being asked. From now on `collect` looks out for the wrappers' turn.
  void askWrappersLast(int signal);
  bool isWrapper(const ProcessInfo& member) const;

  News collect() override;
  Instant nextLook() const override { return std::min(nextLook_, whole_.nextLook()); }
  int newsDescriptor() const override { return whole_.newsDescriptor(); }
  void stop(int signal) override;
  void broadcast(int signal) override;
  void kill() override;
  std::vector<ProcessInfo> members() override;

 private:
  bool haveOthersGone();
  bool isWrappersTurn();

  Tree& whole_;
  // Their start times, by pid.
  std::map<pid_t, int64_t> wrappers_;
  std::vector<ProcessInfo> lastListed_;
  int signal_ = 0;
  Instant askedAt_ = 0;
  Instant nextLook_ = kNever;
  Instant turnAt_ = kNever;
  bool rootExited_ = false;
};

}  // namespace job
