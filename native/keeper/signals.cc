#include "signals.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "../posix/senders.h"

namespace job {
namespace {

constexpr std::array kEnding{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
constexpr std::array kOthers{SIGABRT, SIGIO, SIGPROF, SIGTSTP, SIGURG, SIGVTALRM, SIGWINCH, SIGXCPU};

// By signal: one more than its sender's pid, or 0 if it has not come.
std::array<std::atomic<pid_t>, NSIG> senders{};

void onSignal(int number, siginfo_t* info, void* /*context*/) {
  // XNU has one record for the whole process, and a child's exit or stop overwrites it.
  const bool isOfChild = info->si_code >= CLD_EXITED && info->si_code <= CLD_CONTINUED;
  senders[static_cast<size_t>(number)] = (isOfChild ? 0 : std::max(info->si_pid, 0)) + 1;
  os::wakeFirstThread();
}

sigset_t caughtSignals() {
  sigset_t caught;
  sigemptyset(&caught);
  for (const int number : kEnding) sigaddset(&caught, number);
  for (const int number : kOthers) sigaddset(&caught, number);
  return caught;
}

// All but the caught ones stay blocked for good, so that only KILL and STOP can get in the keeper's way.
sigset_t maskWhileAsleep() {
  sigset_t mask;
  sigfillset(&mask);
  sigdelset(&mask, SIGCHLD);
  for (const int number : kEnding) sigdelset(&mask, number);
  for (const int number : kOthers) sigdelset(&mask, number);
  return mask;
}

void takePendingSignals() {
  const sigset_t mask = maskWhileAsleep();
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  blockAllSignals();
}

}  // namespace

void blockAllSignals() {
  sigset_t all;
  sigfillset(&all);
  // XNU's `sigprocmask` would set the mask of every thread.
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
}

void catchSignals() {
  struct sigaction action {};
  action.sa_sigaction = onSignal;
  // Without SA_NODEFER, a signal that comes during its own handler would find no thread that has it
  // unblocked.
  action.sa_flags = SA_SIGINFO | (os::forgetsBlockedSenders() ? SA_NODEFER : 0);
  sigaction(SIGCHLD, &action, nullptr);
  for (const int number : kEnding) sigaction(number, &action, nullptr);
  for (const int number : kOthers) sigaction(number, &action, nullptr);
}

void keepSenders() {
  if (!os::forgetsBlockedSenders()) return;
  catchSignals();
  os::startSignalThread(caughtSignals());
}

void Awaited::add(int fd, fd_set& set) {
  if (fd < 0 || fd >= FD_SETSIZE) return;
  FD_SET(fd, &set);
  end = std::max(end, fd + 1);
}

void Awaited::forget(int fd) {
  if (fd < 0 || fd >= end) return;
  FD_CLR(fd, &readable);
  FD_CLR(fd, &writable);
}

bool sleepUntil(Instant deadline, Awaited awaited, int alarm) {
  awaited.toRead(alarm);
  auto& [readable, writable, end] = awaited;
  // macOS refuses a timeout of more than three years.
  constexpr int64_t kLongest = kMicrosPerSecond * 86400 * 365;
  const int64_t left = deadline == kNever ? 0 : std::clamp<int64_t>(deadline - now(), 0, kLongest);
  const timespec timeout{left / kMicrosPerSecond, left % kMicrosPerSecond * 1000};
  const sigset_t mask = maskWhileAsleep();
  const int ready =
      pselect(end, &readable, &writable, nullptr, deadline == kNever ? nullptr : &timeout, &mask);
  // A descriptor that is ready keeps signals from being delivered, and the alarm can be ready every time.
  const bool alarmed = ready > 0 && alarm >= 0 && FD_ISSET(alarm, &readable);
  if (alarmed) takePendingSignals();
  return ready > (alarmed ? 1 : 0);
}

std::vector<Caught> takeSignals(bool evenIfPending) {
  // `pselect` delivers no signal when a descriptor is ready.
  if (evenIfPending) takePendingSignals();
  std::vector<Caught> caught;
  const auto take = [&caught](int number, bool ends) {
    const pid_t sender = senders[static_cast<size_t>(number)].exchange(0);
    if (sender != 0) caught.push_back({number, sender - 1, ends});
  };
  for (const int number : kEnding) take(number, true);
  for (const int number : kOthers) take(number, false);
  return caught;
}

}  // namespace job
