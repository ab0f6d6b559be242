// XNU notes a signal's sender only if some thread has that signal unblocked, so one thread always does.
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "../posix/senders.h"

namespace job::os {
namespace {

std::optional<pthread_t> firstThread;

[[noreturn]] void* runHandlers(void* /*unused*/) {
  for (;;) pause();
}

}  // namespace

bool forgetsBlockedSenders() { return true; }

void startSignalThread(const sigset_t& signals) {
  firstThread = pthread_self();
  // The new thread is born with this one's mask.
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  pthread_t thread{};
  pthread_create(&thread, nullptr, runHandlers, nullptr);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void wakeFirstThread() {
  if (firstThread && pthread_equal(*firstThread, pthread_self()) == 0) pthread_kill(*firstThread, SIGCHLD);
}

}  // namespace job::os
