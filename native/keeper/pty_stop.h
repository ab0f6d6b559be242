#pragma once

#include <set>

#include "in_turn.h"
#include "tree.h"

namespace job {

// The stop request on a pty, where two kinds of process take others' grace away when they end. An interactive
// shell ends only by HUP, and passes that on to its jobs. The root leads the session, so at its death the
// kernel sends HUP to the foreground group. Both therefore go last.
class PtyStop {
 public:
  PtyStop(Tree& tree, pid_t root, int signal) : tree_(tree), root_(root), signal_(signal) {}

  void askAll();
  // For a stop in which parents go first: the shells get their HUP at once.
  void hangUpOnShells();

  // Sends what has become due.
  void look();
  Instant nextLook() const { return nextLook_; }

 private:
  void begin();
  bool holdRoot();
  void hangUpOnIdleShells();
  void askAgain();
  void followUp();

  Tree& tree_;
  const pid_t root_;
  const int signal_;
  // Those that ran when the stop began, and still did at the last look. What they start later holds nobody
  // up.
  std::vector<ProcessInfo> asked_;
  std::set<pid_t> askedGroups_;
  // Of those, the ones that ignored the request, and the ones in the root's session that handled it.
  std::vector<ProcessInfo> deaf_;
  std::vector<ProcessInfo> careful_;
  // The shells that have had a HUP, and when the last did.
  std::vector<ProcessInfo> shells_;
  std::optional<Instant> hungUpAt_;
  // Stopped, in place of a death by the request.
  std::optional<ProcessInfo> heldRoot_;
  bool shellsWait_ = false;
  std::optional<Instant> begunAt_;
  Instant nextLook_ = kNever;
};

}  // namespace job
