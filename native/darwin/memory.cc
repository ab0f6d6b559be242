#include "../posix/memory.h"

#include <libproc.h>

namespace job::os {

// The footprint is what the system itself holds a process to: its dirty pages, compressed or not.
Held heldBytes(const ProcessInfo& process) {
  rusage_info_v2 usage{};
  if (proc_pid_rusage(process.pid, RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&usage)) != 0) return {};
  const auto footprint = static_cast<int64_t>(usage.ri_phys_footprint);
  return {footprint, footprint};
}

std::optional<int64_t> proportionalBytes(pid_t /*pid*/) { return std::nullopt; }

bool borrowsMemory(const ProcessInfo& /*child*/, const ProcessInfo& /*parent*/) { return false; }

}  // namespace job::os
