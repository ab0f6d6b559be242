// What XNU tells a handler of a signal's sender.
#include <sys/select.h>
#include <sys/wait.h>

#include <csignal>
#include <utility>

#include "calls.h"

extern "C" {
decltype(sigaction) __real_sigaction;
decltype(pselect) __real_pselect;
decltype(pthread_sigmask) __real_pthread_sigmask;
decltype(waitid) __real_waitid;
}

namespace xnu {
namespace {

std::array<void (*)(int, siginfo_t*, void*), NSIG> handlers{};
// Signals that came while every thread had them blocked, one bit each.
std::atomic<uint64_t> unrecorded{0};
std::atomic<pid_t> knownExit{0};

// Call before a thread unblocks signals. Linux hands a signal to any thread that takes it, as XNU does.
void notePending() {
  uint64_t blocked = statusOf(getpid(), "ShdPnd", 16);
  for (const pid_t thread : job::listNumbers("/proc/self/task").value_or(std::vector<pid_t>{}))
    blocked &= statusOf(thread, "SigBlk", 16);
  unrecorded |= blocked;
}

void deliver(int number, siginfo_t* info, void* context) {
  const uint64_t bit = uint64_t{1} << (number - 1);
  if ((unrecorded.fetch_and(~bit) & bit) != 0) info->si_pid = 0;
  // An exit that the process has yet to learn of is taken to have come after the signal.
  siginfo_t child{};
  if (number != SIGCHLD && __real_waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 &&
      child.si_pid != 0 && knownExit.exchange(child.si_pid) != child.si_pid) {
    info->si_pid = child.si_pid;
    info->si_code = child.si_code;
  }
  handlers[static_cast<size_t>(number)](number, info, context);
}

}  // namespace

void noteExit(pid_t child) { knownExit = child; }

}  // namespace xnu

extern "C" {

int __wrap_sigaction(int number, const struct sigaction* action, struct sigaction* old) {
  if (action == nullptr || (action->sa_flags & SA_SIGINFO) == 0) return __real_sigaction(number, action, old);
  struct sigaction ours = *action;
  xnu::handlers[static_cast<size_t>(number)] = std::exchange(ours.sa_sigaction, xnu::deliver);
  return __real_sigaction(number, &ours, old);
}

int __wrap_pthread_sigmask(int how, const sigset_t* mask, sigset_t* old) {
  if (xnu::has(xnu::kSlowKeeper)) xnu::notePending();
  return __real_pthread_sigmask(how, mask, old);
}

int __wrap_pselect(int end, fd_set* readable, fd_set* writable, fd_set* odd, const timespec* timeout,
                   const sigset_t* mask) {
  if (xnu::has(xnu::kSlowKeeper)) {
    usleep(300000);
    xnu::notePending();
  }
  return __real_pselect(end, readable, writable, odd, timeout, mask);
}
}
