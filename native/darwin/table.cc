// The process table. KERN_PROC_ALL is not used: agents' sandboxes deny it, and it silently leaves out a
// process that exits while it runs, whose new child it has missed as well.
#include <libproc.h>
#include <sys/proc.h>
#include <sys/sysctl.h>

#include <cerrno>
#include <unordered_set>

#include "../posix/clock.h"
#include "../posix/kinship.h"
#include "responsibility.h"

namespace job::os {
namespace {

// XNU's proc_uniqidentifierinfo, which the SDK leaves out.
struct UniqueIds {
  std::array<uint8_t, 16> programUuid;
  uint64_t own;
  uint64_t parent;
  std::array<uint64_t, 3> unused;
};
static_assert(sizeof(UniqueIds) == 56);

// All 0 for a process that has gone, or that a sandbox hides.
UniqueIds uniqueIdsOf(pid_t pid) {
  constexpr int kFlavor = 17;
  constexpr uint64_t kWithZombies = 1;
  UniqueIds ids{};
  return proc_pidinfo(pid, kFlavor, kWithZombies, &ids, sizeof ids) == sizeof ids ? ids : UniqueIds{};
}

// Under Rosetta `mach_timebase_info` tells of Intel's ticks, while the kernel goes on counting in its own.
int64_t readTicksPerSecond() {
  int64_t ticks = 0;
  size_t size = sizeof ticks;
  if (sysctlbyname("hw.tbfrequency", &ticks, &size, nullptr, 0) == 0) return ticks;
  // Sandboxes allow the same figure by its number. It is an int there, which fills the low half.
  std::array name{CTL_HW, HW_TB_FREQ};
  size = sizeof(int);
  sysctl(name.data(), name.size(), &ticks, &size, nullptr, 0);
  return ticks;
}

int64_t ticksToMicros(uint64_t ticks) {
  static const auto kPerSecond = static_cast<double>(readTicksPerSecond());
  return kPerSecond > 0 ? static_cast<int64_t>(static_cast<double>(ticks) * kMicrosPerSecond / kPerSecond)
                        : 0;
}

// Another user's figures are refused, and stay 0. So do most of a zombie's.
void addUsage(ProcessInfo& info) {
  proc_taskinfo task{};
  if (proc_pidinfo(info.pid, PROC_PIDTASKINFO, 0, &task, sizeof task) == sizeof task) {
    info.cpuMicros = ticksToMicros(task.pti_total_user + task.pti_total_system);
    info.residentBytes = static_cast<int64_t>(task.pti_resident_size);
    info.threads = task.pti_threadnum;
    // Only threads sleep: the process itself stays SRUN.
    if (info.state == 'R' && task.pti_numrunning == 0) info.state = 'S';
  }
  rusage_info_v2 usage{};
  if (proc_pid_rusage(info.pid, RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&usage)) == 0)
    info.reapedCpuMicros = ticksToMicros(usage.ri_child_user_time + usage.ri_child_system_time);
}

// `ids` were read just before. Unlike libproc, sysctl describes every user's processes.
std::optional<ProcessInfo> describe(pid_t pid, const UniqueIds& ids, Responsibility responsibility) {
  std::array name{CTL_KERN, KERN_PROC, KERN_PROC_PID, pid};
  kinfo_proc row{};
  size_t size = sizeof row;
  if (sysctl(name.data(), name.size(), &row, &size, nullptr, 0) != 0) return std::nullopt;
  const extern_proc& base = row.kp_proc;
  ProcessInfo info;
  info.pid = pid;
  info.ppid = row.kp_eproc.e_ppid;
  info.pgid = row.kp_eproc.e_pgid;
  // The row has no session id, and `getsid` does not find a process that has begun to exit.
  info.sid = std::max(getsid(pid), 0);
  info.state = base.p_stat == SZOMB ? 'Z' : base.p_stat == SSTOP ? 'T' : 'R';
  info.startTime = base.p_starttime.tv_sec * kMicrosPerSecond + base.p_starttime.tv_usec;
  info.name = base.p_comm;
  info.uniqueId = ids.own;
  info.parentUniqueId = ids.parent;
  if (responsibility == Responsibility::kRead) info.responsibleId = responsibleIdOf(pid);
  addUsage(info);
  // The answers are of one process only if the pid has not changed hands between them.
  const uint64_t holder = uniqueIdOf(pid);
  errno = ESRCH;
  if (size == 0 || (holder != 0 && holder != ids.own)) return std::nullopt;
  return info;
}

// The kernel makes this list in one step, with zombies.
std::optional<std::vector<pid_t>> listPids() {
  for (std::vector<pid_t> pids(2048);; pids.resize(pids.size() * 4)) {
    const auto room = static_cast<int>(pids.size() * sizeof(pid_t));
    const int bytes = proc_listpids(PROC_ALL_PIDS, 0, pids.data(), room);
    if (bytes <= 0) return std::nullopt;
    if (bytes == room) continue;
    pids.resize(static_cast<size_t>(bytes) / sizeof(pid_t));
    return pids;
  }
}

template <typename Visit>
void forEachPid(Visit visit) {
  if (const auto pids = listPids()) {
    for (const pid_t pid : *pids) {
      if (pid > 0) visit(pid);
    }
    return;
  }
  // Where a sandbox denies the list, each pid is tried, in the order in which they are given out. A child
  // then comes after its parent, even if it is born meanwhile.
  constexpr pid_t kPidLimit = 99999;
  const pid_t first = getpid();
  for (pid_t step = 0; step < kPidLimit; step++) {
    const pid_t pid = (first + step) % kPidLimit;
    if (pid > 0 && getsid(pid) >= 0) visit(pid);
  }
}

}  // namespace

uint64_t uniqueIdOf(pid_t pid) { return uniqueIdsOf(pid).own; }

// The table can always be listed, one way or the other, if a row can be read.
bool canSeeProcesses() {
  const auto self = readProcess(getpid());
  return self && self->sid > 0;
}

std::optional<ProcessInfo> readProcess(pid_t pid) {
  return describe(pid, uniqueIdsOf(pid), Responsibility::kLeftOut);
}

int64_t exactCpuMicros(pid_t pid) { return readProcess(pid).value_or(ProcessInfo{}).cpuMicros; }

std::optional<std::vector<ProcessInfo>> readProcessTable(uint64_t since, Responsibility responsibility) {
  if (!canSeeProcesses()) return std::nullopt;
  std::vector<ProcessInfo> table;
  std::unordered_set<pid_t> settled;
  std::unordered_set<pid_t> missed;
  // A process that has died since the listing may have left a child that is not in it. So the table is listed
  // until nobody new in it has died.
  constexpr int kRounds = 64;
  for (int round = 0; round < kRounds; round++) {
    bool anyDied = false;
    forEachPid([&](pid_t pid) {
      if (settled.count(pid) > 0) return;
      const UniqueIds ids = uniqueIdsOf(pid);
      const bool isOlder = ids.own != 0 && ids.own < since;
      auto process = isOlder ? std::nullopt : describe(pid, ids, responsibility);
      // One that is missed may only be in the middle of its birth, and is tried again.
      if (isOlder || process) settled.insert(pid);
      if (!isOlder && (process ? process->sid == 0 : missed.insert(pid).second)) anyDied = true;
      if (process) table.push_back(std::move(*process));
    });
    if (!anyDied) return table;
  }
  errno = EAGAIN;
  return std::nullopt;
}

}  // namespace job::os
