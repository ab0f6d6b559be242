// The keeper runs with every signal blocked, and takes them only here.
#pragma once

#include <sys/select.h>
#include <sys/types.h>

#include <vector>

#include "../posix/clock.h"

namespace job {

struct Caught {
  int number = 0;
  pid_t sender = 0;  // 0: unknown, the kernel, or a process in another pid namespace.
  // It is one of those by which programs are asked to end or to restart.
  bool ends = false;
};

void blockAllSignals();

// Call after the root has started, so that it inherits no handler.
void catchSignals();
// For a keeper that decides by `sender`. Call it before the root starts, which may signal its parent at once.
// On macOS it catches the signals early, and the root has the handlers until its exec.
void keepSenders();

// Descriptors to wait for. -1 is none.
struct Awaited {
  fd_set readable{};
  fd_set writable{};
  int end = 0;

  void toRead(int fd) { add(fd, readable); }
  void toWrite(int fd) { add(fd, writable); }
  void forget(int fd);

 private:
  void add(int fd, fd_set& set);
};

// Sleeps until a child changes, a signal comes, the deadline passes, or one of `awaited` is ready. Returns
// whether one is. A readable `alarm` (-1: none) only ends the sleep.
bool sleepUntil(Instant deadline, Awaited awaited, int alarm);

// Those that have come since the last call. `evenIfPending` also takes those not yet delivered.
std::vector<Caught> takeSignals(bool evenIfPending);

}  // namespace job
