#pragma once

#include <sys/types.h>

namespace job::os {

// Sends KILL to the process group that `leader` has made, if `leader` is a child of `parent`. The check and
// the signal go through one handle, so a reused pid is harmless. False where the system has no such handle:
// on macOS, and before Linux 6.13.
bool killGroupOfChild(pid_t parent, pid_t leader);

}  // namespace job::os
