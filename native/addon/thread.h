#pragma once

#include <pthread.h>

#include <csignal>

namespace job {

// Starts a detached thread that takes none of the process's signals.
inline bool startThread(void* (*run)(void*), void* argument) {
  // The thread inherits the mask.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, run, argument) == 0;
  if (started) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

}  // namespace job
