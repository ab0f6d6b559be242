// What differs between POSIX systems. The build links linux/ or darwin/ behind this header.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "../common/process_info.h"
#include "descriptor.h"

namespace job {

using Pair = std::array<Descriptor, 2>;

// A function that returns false or nothing leaves the cause in errno.
namespace os {

// The `waitpid` flag that takes in every kind of child.
extern const int kWaitAll;

bool setSubreaper(bool on);
std::optional<bool> isSubreaper();
// Has the kernel continue this process when its parent dies, where it can.
void continueOnParentDeath();

// `setsid` for a caller that has children in its own process group.
bool leaveGroupToChildren();

// Sets how soon the OOM killer takes the caller, where the system has one and allows it. It does not
// allocate, and after `vfork` it leaves the parent alone.
void setOomScoreAdj(const char* value);

// A soft limit that has no effect, with which keeper/outliving.h marks processes. Returns it as it was, or
// nothing where the system has no such limit. Pid 0 is the caller.
std::optional<rlim_t> exchangeMark(pid_t pid, std::optional<rlim_t> next = std::nullopt);

// False where the table is hidden, or shows another pid namespace.
bool canSeeProcesses();
std::optional<ProcessInfo> readProcess(pid_t pid);
enum class Responsibility { kLeftOut, kRead };
// It may leave out whoever is older than the process whose unique id is `since`.
std::optional<std::vector<ProcessInfo>> readProcessTable(uint64_t since = 0,
                                                         Responsibility responsibility = {});
// Its own CPU time, in which any work shows. 0 if it has gone, or the system does not say.
int64_t exactCpuMicros(pid_t pid);
// Whether it sleeps in a write to a full pipe or socket. False where the system does not say.
bool isWaitingToWrite(pid_t pid);
// Whether `listChildren` works. It costs the same however many processes the system has.
bool canListChildren();
std::vector<pid_t> listChildren(pid_t pid);
// Where that works: the pids of all processes, or nothing if there may be more than `most`.
std::optional<std::vector<pid_t>> listPids(size_t most);

// Names one process, even after its pid is reused, where the kernel allows it. Check who the pid is after
// making the handle: the signal then goes to that process or to none.
class ProcessHandle {
 public:
  explicit ProcessHandle(pid_t pid);
  bool signal(int number) const;

 private:
  pid_t pid_;
  Descriptor pidfd_;
};

// A child that asks to be traced stops for its parent at each signal and exec, which `wait` reports even
// unasked. This lets it run on, untraced, with the signal that it stopped for.
void releaseTracee(pid_t child, int signal);

// Both are close-on-exec. A pipe's reading end comes first.
std::optional<Pair> openPipe();
std::optional<Pair> openSocketPair();
// Closes all descriptors from `first` on in one call, where the system has one.
bool closeRange(int first);

int64_t peakResidentBytes(const rusage& usage);

}  // namespace os
}  // namespace job
