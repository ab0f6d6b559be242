#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <tuple>

#include "../posix/os.h"
#include "../posix/senders.h"
#include "call_numbers.h"

namespace job::os {

const int kWaitAll = __WALL;

bool setSubreaper(bool on) { return prctl(PR_SET_CHILD_SUBREAPER, on ? 1UL : 0UL, 0UL, 0UL, 0UL) == 0; }

std::optional<bool> isSubreaper() {
  int on = 0;
  if (prctl(PR_GET_CHILD_SUBREAPER, &on, 0UL, 0UL, 0UL) != 0) return std::nullopt;
  return on != 0;
}

void continueOnParentDeath() { prctl(PR_SET_PDEATHSIG, static_cast<unsigned long>(SIGCONT), 0UL, 0UL, 0UL); }

// In an orphaned group, such a `setsid` deadlocks the kernel of some gVisor releases, and so the whole
// sandbox. gVisor always reports this date. There the caller takes only a group of its own.
bool leaveGroupToChildren() {
  utsname system{};
  const bool isGvisor =
      uname(&system) == 0 && strcmp(system.version, "#1 SMP Sun Jan 10 15:06:54 PST 2016") == 0;
  return (isGvisor ? setpgid(0, 0) : setsid()) >= 0;
}

void setOomScoreAdj(const char* value) {
  const Descriptor file(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (file) std::ignore = write(file.get(), value, strlen(value));
}

bool forgetsBlockedSenders() { return false; }

void startSignalThread(const sigset_t& /*signals*/) {}

void wakeFirstThread() {}

ProcessHandle::ProcessHandle(pid_t pid) : pid_(pid), pidfd_(static_cast<int>(syscall(kPidfdOpen, pid, 0))) {
  if (!pidfd_ && errno == ESRCH) pid_ = 0;
}

bool ProcessHandle::signal(int number) const {
  if (pidfd_) {
    if (syscall(kPidfdSendSignal, pidfd_.get(), number, nullptr, 0) == 0) return true;
    if (errno == ESRCH) return false;
    // A sandbox may have refused the call itself.
  }
  errno = ESRCH;
  return pid_ > 0 && kill(pid_, number) == 0;
}

void releaseTracee(pid_t child, int signal) {
  ptrace(PTRACE_DETACH, child, 0L, static_cast<long>(signal == SIGTRAP ? 0 : signal));
}

std::optional<Pair> openPipe() {
  std::array<int, 2> fds{};
  if (pipe2(fds.data(), O_CLOEXEC) != 0) return std::nullopt;
  return Pair{Descriptor(fds[0]), Descriptor(fds[1])};
}

std::optional<Pair> openSocketPair() {
  std::array<int, 2> fds{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds.data()) != 0) return std::nullopt;
  return Pair{Descriptor(fds[0]), Descriptor(fds[1])};
}

bool closeRange(int first) { return syscall(kCloseRange, first, ~0U, 0) == 0; }

int64_t peakResidentBytes(const rusage& usage) { return int64_t{usage.ru_maxrss} * 1024; }

}  // namespace job::os
