#include "records.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "../../../native/linux/proc_file.h"
#include "../../../native/linux/proc_text.h"

namespace xnu {
namespace {

constexpr size_t kMostPids = 1 << 22;
// The ptys come after the processes.
constexpr size_t kFileBytes = sizeof(Record) * kMostPids + (sizeof(Pty) << 20);

std::string name;
Record* records = nullptr;

void mapRecords(pid_t tracer, bool create) {
  name = nameFor(tracer);
  if (create) unlink(name.c_str());
  const job::Descriptor file(open(name.c_str(), O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0666));
  // Tests run jobs as other users.
  const bool sized = !create || (fchmod(file.get(), 0666) == 0 && ftruncate(file.get(), kFileBytes) == 0);
  void* mapped = mmap(nullptr, kFileBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (!sized || mapped == MAP_FAILED) {
    fputs("These binaries run only under the tracer: npm run test:darwin\n", stderr);
    _exit(70);
  }
  records = static_cast<Record*>(mapped);
}

}  // namespace

std::string nameFor(pid_t tracer) {
  struct stat pids {};
  stat("/proc/self/ns/pid", &pids);
  return "/tmp/spawn-in-job-xnu-" + std::to_string(pids.st_ino) + "-" + std::to_string(tracer);
}

void createRecords() { mapRecords(getpid(), true); }

Record& recordOf(pid_t pid) {
  [[maybe_unused]] static const bool kMapped =
      records != nullptr || (mapRecords(static_cast<pid_t>(statusOf(getpid(), "TracerPid")), false), true);
  return records[pid];
}

Pty& ptyOf(unsigned number) { return reinterpret_cast<Pty*>(&recordOf(0) + kMostPids)[number]; }

bool has(Trait trait) { return (recordOf(getpid()).traits & trait) != 0; }

sockaddr_un queueOf(pid_t pid) {
  recordOf(pid);
  sockaddr_un address{AF_UNIX, {}};
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s-%d", name.c_str(), pid);
  return address;
}

uint64_t statusOf(pid_t pid, const char* label, int base) {
  const auto text = job::os::readFile(job::os::folderOf(pid) + "/status", job::os::Length::kAny).value_or("");
  const size_t at = text.find("\n" + std::string(label) + ":");
  return at == std::string::npos ? 0 : strtoull(text.c_str() + at + strlen(label) + 2, nullptr, base);
}

std::optional<job::ProcessInfo> readStat(const std::string& folder) {
  const auto line = job::os::readFile(folder + "/stat", job::os::Length::kOneRead);
  if (!line) return std::nullopt;
  return job::parseStat(*line, {1000000 / sysconf(_SC_CLK_TCK), sysconf(_SC_PAGESIZE)});
}

std::optional<Process> find(pid_t pid) {
  const auto info = pid > 0 ? readStat(job::os::folderOf(pid)) : std::nullopt;
  if (!info) return std::nullopt;
  if (recordOf(pid).born == info->startTime + 1) return Process{*info, &recordOf(pid)};
  // The tracer never hears of a child that is killed along with its parent during the fork. XNU would show it
  // until its end, so it is not missed here before that.
  const auto isDying = [pid] {
    const auto now = readStat(job::os::folderOf(pid));
    return now && now->runs() && (statusOf(pid, "ShdPnd", 16) & (1U << (SIGKILL - 1U))) != 0;
  };
  for (int waitedMs = 0; waitedMs < 1000 && isDying(); waitedMs++) usleep(1000);
  return std::nullopt;
}

}  // namespace xnu
