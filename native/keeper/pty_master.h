#pragma once

#include "../posix/clock.h"
#include "../posix/descriptor.h"
#include "host.h"

namespace job {

// The keeper's copy of the master of its job's pty, if it has one. The kernel hangs up when the last copy
// closes, so this one leaves the job its grace when the host dies.
class PtyMaster {
 public:
  explicit PtyMaster(int fd);

  // Renumbers it as the lowest free descriptor.
  void moveDown();
  void close() { master_.reset(); }

  // Whether the host has yet to read something, for which a writer may be waiting.
  bool hasOutput() const;

  // On macOS the root cannot finish exiting while output is unread. If the host leaves some, this reads it
  // and sends it on. `root` is 0 once it has exited. Returns when to call again: no event tells of that wait.
  Instant releaseExit(pid_t root, Host& host);

  // What to watch once the host has gone, or -1: output that nobody took would block the job.
  int toDiscard() const { return ended_ ? -1 : master_.get(); }
  void discard() { take(); }

 private:
  std::string take();

  Descriptor master_;
  bool ended_ = false;
  // How much the root's exit waited for at the last look, and when the host will have had its time to read.
  int unreadBytes_ = 0;
  Instant takeAt_ = 0;
};

}  // namespace job
