// The keeper runs with every signal blocked, and takes them only here.
#pragma once

#include <sys/types.h>

#include <vector>

#include "../posix/clock.h"

namespace job {

struct Caught {
  int number = 0;
  pid_t sender = 0;  // 0: the kernel, or a process in another pid namespace.
  // It is one of those by which programs are asked to end or to restart.
  bool ends = false;
};

void blockAllSignals();

// Call after the root has started, so that it inherits no handler.
void catchSignals();

// Sleeps until a child changes, a signal comes, the deadline passes, or `fd` (-1: none) can be
// read or, with `toWrite`, written. Returns whether it can. A readable `alarm` (-1: none) only ends the
// sleep.
bool sleepUntil(Instant deadline, int fd, bool toWrite, int alarm);

// Those that have come since the last call. `evenIfPending` also takes those not yet delivered.
std::vector<Caught> takeSignals(bool evenIfPending);

}  // namespace job
