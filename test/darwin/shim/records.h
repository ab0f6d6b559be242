// What XNU knows of a process and Linux does not. The tracer keeps it in a file that every process maps.
#pragma once

#include <sys/un.h>

#include <array>
#include <atomic>
#include <optional>
#include <string>

#include "../../../native/common/process_info.h"

namespace xnu {

// How the system differs for a process, and for all that it starts.
enum Trait : uint32_t {
  kSandboxed = 1,         // No KERN_PROC_ALL, and libproc tells only of the same sandbox.
  kNoPidList = 2,         // proc_listpids is denied.
  kNoProcessRows = 4,     // KERN_PROC_PID is denied.
  kNoResponsibility = 8,  // The private calls do not exist.
  kDisclaimIgnored = 16,  // They exist, and do nothing.
  kNoDescriptors = 32,    // proc_pidfdinfo is denied.
  kSlowKeeper = 64,  // A keeper stays awake for 300 ms before each sleep. Blocked signals lose their sender.
};

struct Record {
  uint64_t id;
  uint64_t parentId;
  uint64_t responsibleId;
  uint64_t sandbox;
  uint32_t traits;
  std::atomic<bool> stopped;
  // The processes whose kqueue hears of this one's forks.
  std::array<std::atomic<pid_t>, 8> watchers;
  // Linux's own, plus 1. It is written last, and tells this pid's holder from an earlier one.
  std::atomic<int64_t> born;
};

// A pty, by its number.
struct Pty {
  std::atomic<bool> stopped;  // by Ctrl-S
  std::atomic<bool> revoked;
  std::atomic<bool> busy;  // being read or revoked
  // End-of-file characters whose echo has yet to be read.
  std::atomic<int> echoes;
};

struct Process : job::ProcessInfo {
  Record* record;
};

// Names the file, and with a pid after it that process's kqueue.
std::string nameFor(pid_t tracer);
void createRecords();
Record& recordOf(pid_t pid);
bool has(Trait trait);
Pty& ptyOf(unsigned number);
sockaddr_un queueOf(pid_t pid);

// The value of a line of /proc/PID/status.
uint64_t statusOf(pid_t pid, const char* label, int base = 10);
std::optional<job::ProcessInfo> readStat(const std::string& folder);
// With zombies, but without a process whose fork has yet to finish.
std::optional<Process> find(pid_t pid);

// Sets errno, and returns what the call returns for a failure.
inline int fail(int error, int result = -1) {
  errno = error;
  return result;
}

}  // namespace xnu
