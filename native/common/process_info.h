#pragma once

#include <cstdint>
#include <string>

namespace job {

// What a system lacks, or will not tell, keeps its default.
struct ProcessInfo {
  int pid = 0;
  int ppid = 0;
  int pgid = 0;
  int sid = 0;
  char state = '?';
  int threads = 0;
  // In a unit of the system's own. With the pid, it tells a process from a later one with that pid.
  int64_t startTime = 0;
  std::string name;
  int64_t residentBytes = 0;
  int64_t cpuMicros = 0;
  // Of the children that it has reaped.
  int64_t reapedCpuMicros = 0;
  int64_t peakResidentBytes = 0;
  // macOS's ids, which are never reused. The parent's outlives the parent, until this process executes a
  // program. The responsible process's is read only on request.
  uint64_t uniqueId = 0;
  uint64_t parentUniqueId = 0;
  uint64_t responsibleId = 0;

  // A zombie leader's other threads can still run.
  bool runs() const { return (state != 'Z' && state != 'X') || threads > 1; }
  // It has a processor, or waits for one or for a disk.
  bool isBusy() const { return state == 'R' || state == 'D'; }
};

}  // namespace job
