#include "signals.h"

#include <sys/select.h>

#include <array>
#include <csignal>
#include <utility>

namespace job {
namespace {

constexpr std::array kEnding{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

volatile sig_atomic_t endingSignalCame = 0;

void onSignal(int number) {
  if (number != SIGCHLD) endingSignalCame = 1;
}

// All but the caught ones stay blocked for good, so that only KILL and STOP can get in the keeper's way.
sigset_t maskWhileAsleep() {
  sigset_t mask;
  sigfillset(&mask);
  sigdelset(&mask, SIGCHLD);
  for (const int number : kEnding) sigdelset(&mask, number);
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
  action.sa_handler = onSignal;
  sigaction(SIGCHLD, &action, nullptr);
  for (const int number : kEnding) sigaction(number, &action, nullptr);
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

bool takeEndingSignal(bool evenIfPending) {
  // `pselect` delivers no signal when a descriptor is ready.
  if (evenIfPending) takePendingSignals();
  return std::exchange(endingSignalCame, 0) != 0;
}

}  // namespace job
