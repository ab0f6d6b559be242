// How much memory a process holds that the system cannot take back by dropping a cache. Pages of files do not
// count, and pages in swap do. The build links linux/ or darwin/ behind this header.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "../common/process_info.h"

namespace job::os {

// What one process holds lies between these. Shared memory can be mapped many times, and counts each time in
// `most`.
struct Held {
  int64_t least = 0;
  int64_t most = 0;
};

// Cheap. A page that several processes share may count in full for each. 0 for one that has gone.
Held heldBytes(const ProcessInfo& process);

// Costly. A shared page is split among those who share it. Nothing where the system has no better figure
// than `heldBytes`, or keeps it from this user.
std::optional<int64_t> proportionalBytes(pid_t pid);

// Whether the child runs in its parent's own memory, as it does between `vfork` and `exec`.
bool borrowsMemory(const ProcessInfo& child, const ProcessInfo& parent);

}  // namespace job::os
