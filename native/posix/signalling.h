#pragma once

#include <csignal>

#include "os.h"

namespace job {

// A signal, and optionally CONT after it, so that a stopped process gets to handle it.
struct Signal {
  int number = 0;
  bool thenContinue = false;

  // `send` takes a signal number and says whether it was delivered.
  template <typename Send>
  bool by(Send send) const {
    const bool sent = send(number);
    if (sent && thenContinue) send(SIGCONT);
    return sent;
  }
  bool toGroup(pid_t group) const {
    return group > 1 && by([group](int each) { return killpg(group, each) == 0; });
  }
  bool to(const os::ProcessHandle& handle) const {
    return by([&handle](int each) { return handle.signal(each); });
  }
  // Only for an unreaped child, whose pid cannot be reused.
  bool toChild(pid_t child) const {
    return child > 0 && by([child](int each) { return kill(child, each) == 0; });
  }
};

// Signals `pid` only if it is still the process that started at `startTime`.
inline bool signalIfSame(pid_t pid, int64_t startTime, Signal signal) {
  const os::ProcessHandle handle(pid);
  const auto current = os::readProcess(pid);
  return current && current->startTime == startTime && signal.to(handle);
}

}  // namespace job
