#include "signals.h"

#include <sys/select.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace job {
namespace {

constexpr std::array kEnding{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
constexpr std::array kOthers{SIGABRT, SIGIO, SIGPROF, SIGTSTP, SIGURG, SIGVTALRM, SIGWINCH, SIGXCPU};

// By signal: one more than its sender's pid, or 0 if it has not come.
std::array<volatile sig_atomic_t, NSIG> senders{};

void onSignal(int number, siginfo_t* info, void* /*context*/) {
  senders[static_cast<size_t>(number)] = std::max(info->si_pid, 0) + 1;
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
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  blockAllSignals();
}

}  // namespace

void blockAllSignals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
}

void catchSignals() {
  struct sigaction action {};
  action.sa_sigaction = onSignal;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGCHLD, &action, nullptr);
  for (const int number : kEnding) sigaction(number, &action, nullptr);
  for (const int number : kOthers) sigaction(number, &action, nullptr);
}

bool sleepUntil(Instant deadline, int fd, bool toWrite, int alarm) {
  fd_set readable;
  fd_set writable;
  FD_ZERO(&readable);
  FD_ZERO(&writable);
  if (fd >= 0) FD_SET(fd, &readable);
  if (fd >= 0 && toWrite) FD_SET(fd, &writable);
  if (alarm >= 0) FD_SET(alarm, &readable);

  // macOS refuses a timeout of more than three years.
  constexpr int64_t kLongest = kMicrosPerSecond * 86400 * 365;
  const int64_t left = deadline == kNever ? 0 : std::clamp<int64_t>(deadline - now(), 0, kLongest);
  const timespec timeout{left / kMicrosPerSecond, left % kMicrosPerSecond * 1000};
  const sigset_t mask = maskWhileAsleep();
  const int end = std::max(fd, alarm) + 1;
  const int ready =
      pselect(end, &readable, &writable, nullptr, deadline == kNever ? nullptr : &timeout, &mask);
  // A descriptor that is ready keeps signals from being delivered, and the alarm can be ready every time.
  if (ready > 0 && alarm >= 0 && FD_ISSET(alarm, &readable)) takePendingSignals();
  return ready > 0 && fd >= 0 && (FD_ISSET(fd, &readable) || FD_ISSET(fd, &writable));
}

std::vector<Caught> takeSignals(bool evenIfPending) {
  // `pselect` delivers no signal when a descriptor is ready.
  if (evenIfPending) takePendingSignals();
  std::vector<Caught> caught;
  const auto take = [&caught](int number, bool ends) {
    volatile sig_atomic_t& sender = senders[static_cast<size_t>(number)];
    if (sender != 0) caught.push_back({number, sender - 1, ends});
    sender = 0;
  };
  for (const int number : kEnding) take(number, true);
  for (const int number : kOthers) take(number, false);
  return caught;
}

}  // namespace job
