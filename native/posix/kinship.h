// What a system without a subreaper offers for following a tree. Linux has none of it.
#pragma once

#include "os.h"

namespace job::os {

// 0 if there is none to be had.
uint64_t uniqueIdOf(pid_t pid);

// A descriptor that turns readable when a process that is watched has forked.
Descriptor openForkWatch();
void watchForks(int watch, pid_t pid);
// Whether any has forked since the last call.
bool takeForks(int watch);

// Executes this program anew, as the responsible process of all that it starts. Returns only if it cannot.
void takeResponsibility(char* const* argv);
// Whether the system names this process as the responsible one of `pid`.
bool isResponsibleFor(pid_t pid);

}  // namespace job::os
