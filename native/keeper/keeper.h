#pragma once

#include "../posix/activity.h"
#include "cgroup.h"
#include "host.h"
#include "in_turn.h"
#include "meter.h"
#include "plan.h"
#include "pty_master.h"
#include "pty_stop.h"
#include "signals.h"
#include "tree.h"
#include "witness.h"
#include "wrapped_tree.h"

namespace job {

// A root that runs.
struct Root {
  pid_t pid = 0;
  pid_t session = 0;
  ActivityMeter activity;
};

// Watches a started job to its end: it tells the ending what happens, and carries out what that decides.
class Keeper {
 public:
  Keeper(Plan& plan, Host& host, Tree& tree, Witness& witness, PtyMaster& pty, const Cgroup& cgroup,
         Root root);

  // Returns once the tree is gone or released.
  void run();

 private:
  bool onPty() const { return plan_.ptyMaster >= 0; }
  void heed(const Caught& signal);
  void collect();
  void tellFinished(const Tree::Finished& member);
  void heedKernel();
  void look();
  std::vector<ProcessInfo> writers() const;
  void tellBeginning(const char* how);
  void tellCensus(const char* name, const std::vector<ProcessInfo>& members);
  void serveHost();
  void concludeHost();
  void obey(Fields order);
  void feed(const ending::Event& event);
  void perform(ending::Effect effect);

  Plan& plan_;
  Host& host_;
  Tree& tree_;
  // The same without its wrappers, for all that sends a signal.
  WrappedTree inner_;
  Witness& witness_;
  PtyMaster& pty_;
  const Cgroup& cgroup_;
  Root root_;
  ending::State state_;
  // As of the look that is being judged.
  std::vector<ProcessInfo> looked_;
  Meter meter_;
  InTurn inTurn_;
  PtyStop ptyStop_;
  Instant quietUntil_ = 0;
  // Until then, the end of the host is put down to a signal that every member got.
  Instant signalledUntil_ = 0;
  // When the ending is to hear that the host has gone.
  Instant concludeAt_ = kNever;
  // How many `finished` messages were sent: of failures, and of successes.
  std::array<int, 2> finishedTold_{};
  bool rootReaped_ = false;
  bool killing_ = false;
  bool hostGone_ = false;
};

}  // namespace job
