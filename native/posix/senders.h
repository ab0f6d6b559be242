// Learning who sent a signal. The build links linux/ or darwin/ behind this header.
#pragma once

#include <csignal>

namespace job::os {

// Whether a signal that comes while it is blocked has no sender. Only then do the other two do anything.
bool forgetsBlockedSenders();
// Starts a thread that runs the handlers of `signals` whenever the caller has them blocked.
void startSignalThread(const sigset_t& signals);
// For a handler. On that thread, it sends CHLD to the thread that started it.
void wakeFirstThread();

}  // namespace job::os
