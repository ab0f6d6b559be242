#pragma once

#include <vector>

#include "process_info.h"
#include "protocol.h"

namespace job {

// A keeper's message with the usage of finished members, and the running ones.
inline Message census(std::string_view name, int64_t finishedCpuMicros, int64_t peakResidentBytes,
                      const std::vector<ProcessInfo>& members) {
  Message message(name);
  message.add(finishedCpuMicros).add(peakResidentBytes);
  for (const ProcessInfo& member : members) {
    if (!member.runs()) continue;
    message.add(member.pid).add(member.ppid).add(member.name).add(member.residentBytes).add(member.cpuMicros);
  }
  return message;
}

}  // namespace job
