#pragma once

#include <sys/types.h>

#include "../posix/channel.h"
#include "plan.h"

namespace job {

// Closes every descriptor from `first` on.
void closeFrom(int first);

constexpr pid_t kInheritedGroup = -1;

// Starts the root with the keeper's descriptors. Returns its pid, or minus the errno that stopped it.
// Every signal must be blocked and have its default action. `group` is the root's: 0 for one of its own.
pid_t launchRoot(const Plan& plan, const Channel& host, pid_t group);

}  // namespace job
