#pragma once

#include "host.h"
#include "plan.h"
#include "tree.h"
#include "witness.h"

namespace job {

// Watches a started job to its end. It obeys the host, and follows the plan by itself wherever the host might
// be late: at the timeout, at the end of the grace, at the root's exit and at the host's death.
class Keeper {
 public:
  Keeper(const Plan& plan, Host& host, Tree& tree, Witness& witness, pid_t root);

  // Returns once the tree is gone or released.
  void run();

 private:
  // Only ever advances. `kInterrupted` lets a root that the terminal has signalled finish by itself.
  enum class Phase { kRunning, kInterrupted, kStopping, kKilling, kDone };

  void collect();
  void onRootExit(Tree::Exit exit, bool othersRemain);
  void onDeadline();
  void serveHost();
  void obey(Fields command);
  void onHostGone();

  void stop(int64_t graceMs, const char* reason = nullptr);
  void kill();
  void beginEnding();

  const Plan& plan_;
  Host& host_;
  Tree& tree_;
  Witness& witness_;
  pid_t root_;  // 0 once it has exited
  Phase phase_ = Phase::kRunning;
  bool hostGone_ = false;
  // The one clock of the current phase.
  Instant deadline_;
};

}  // namespace job
