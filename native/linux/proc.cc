// The process table, from /proc.
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "../posix/clock.h"
#include "../posix/directory.h"
#include "../posix/os.h"
#include "as_owner.h"
#include "proc_file.h"
#include "proc_text.h"

namespace job::os {
namespace {

std::string childrenFile(const std::string& tasks, pid_t thread) {
  return tasks + std::to_string(thread) + "/children";
}

std::vector<pid_t> threadsOf(pid_t pid, const std::string& tasks) {
  // The folder has two links and one more for each thread, which spares most processes the listing.
  struct stat folder {};
  if (stat(tasks.c_str(), &folder) == 0 && folder.st_nlink == 3) return {pid};
  return listNumbers(tasks.c_str()).value_or(std::vector<pid_t>{});
}

}  // namespace

// /proc counts in ticks of 10 ms, in which light work does not show.
int64_t exactCpuMicros(pid_t pid) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) return 0;
  return used.tv_sec * kMicrosPerSecond + used.tv_nsec / 1000;
}

bool canSeeProcesses() {
  const auto status = readFile("/proc/self/status", Length::kAny);
  if (!status) return false;
  errno = ENOTSUP;
  // An outer namespace's table can give this process the same pid by chance, but then lists it twice.
  return parseStatusPids(*status) == std::vector<pid_t>{getpid()};
}

std::optional<ProcessInfo> readProcess(pid_t pid) {
  const auto line = readFile(folderOf(pid) + "/stat", Length::kOneRead);
  if (!line) return std::nullopt;
  auto process = parseStat(*line, {kMicrosPerSecond / sysconf(_SC_CLK_TCK), sysconf(_SC_PAGESIZE)});
  if (process) process->cpuMicros = std::max(process->cpuMicros, exactCpuMicros(pid));
  errno = ESRCH;
  return process;
}

std::optional<std::vector<ProcessInfo>> readProcessTable(uint64_t /*since*/, Responsibility /*unused*/) {
  if (!canSeeProcesses()) return std::nullopt;
  std::vector<ProcessInfo> table;
  std::set<pid_t> listed;
  // A process that forks and exits between the listing and the reading would leave no trace of its child, so
  // the folder is listed until it shows nobody new.
  constexpr int kRounds = 32;
  for (int round = 0; round < kRounds; round++) {
    const auto pids = listNumbers("/proc");
    if (!pids) return std::nullopt;
    const size_t before = listed.size();
    for (const pid_t pid : *pids) {
      if (!listed.insert(pid).second) continue;
      if (auto info = readProcess(pid)) {
        table.push_back(std::move(*info));
      } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) {
        return std::nullopt;  // A missing row would pass for a process that has gone.
      }
    }
    if (listed.size() == before) break;
  }
  return table;
}

bool isWaitingToWrite(pid_t pid) {
  const AsOwner owner(pid);
  const std::string place = readFile(folderOf(pid) + "/wchan", Length::kOneRead).value_or("");
  return place.find("pipe_write") != std::string::npos || place == "sock_alloc_send_pskb";
}

bool canListChildren() {
  return canSeeProcesses() && readFile(childrenFile("/proc/self/task/", getpid()), Length::kOneRead);
}

std::optional<std::vector<pid_t>> listPids(size_t most) {
  // The folder has a link for each process, those of other namespaces too.
  struct stat folder {};
  return stat("/proc", &folder) == 0 && folder.st_nlink <= most ? listNumbers("/proc") : std::nullopt;
}

std::vector<pid_t> listChildren(pid_t pid) {
  const std::string tasks = folderOf(pid) + "/task/";
  std::vector<pid_t> children;
  // A child is listed under the thread that started it.
  for (const pid_t thread : threadsOf(pid, tasks)) {
    if (const auto text = readFile(childrenFile(tasks, thread), Length::kAny)) parseChildren(*text, children);
  }
  // gVisor lists each child's threads too. Signal 0 sends nothing, and finds only a process's first thread.
  const auto isThread = [](pid_t id) { return syscall(SYS_tgkill, id, id, 0) != 0 && errno == ESRCH; };
  children.erase(std::remove_if(children.begin(), children.end(), isThread), children.end());
  return children;
}

}  // namespace job::os
