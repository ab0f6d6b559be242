#include "../posix/memory.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "../common/labelled.h"
#include "proc_file.h"

namespace job::os {
namespace {

constexpr int64_t kKiB = 1024;
constexpr int kCompareMemory = 1;  // KCMP_VM

}  // namespace

Held heldBytes(const ProcessInfo& process) {
  const std::string folder = folderOf(process.pid);
  // A long list of groups comes before the figures.
  const auto status = readFile(folder + "/status", Length::kAny);
  if (!status) return {};
  // Linux before 4.5, and gVisor, do not tell the kinds of pages apart.
  const auto anonymous = sumOf("RssAnon:", *status);
  if (!anonymous) return {0, sumOf("VmRSS:", *status).value_or(0) * kKiB};
  const int64_t own = *anonymous + sumOf("VmSwap:", *status).value_or(0);
  return {own * kKiB, (own + sumOf("RssShmem:", *status).value_or(0)) * kKiB};
}

std::optional<int64_t> proportionalBytes(pid_t pid) {
  auto text = readFile(folderOf(pid) + "/smaps_rollup", Length::kOneRead);
  if (!text && errno == ENOENT) text = readFile(folderOf(pid) + "/smaps", Length::kAny);
  const auto all = text ? sumOf("Pss:", *text) : std::nullopt;
  if (!all) return std::nullopt;
  return (*all - sumOf("Pss_File:", *text).value_or(0) + sumOf("SwapPss:", *text).value_or(0)) * kKiB;
}

bool borrowsMemory(const ProcessInfo& child, const ProcessInfo& parent) {
  const long order = syscall(SYS_kcmp, child.pid, parent.pid, kCompareMemory, 0L, 0L);
  if (order >= 0) return order == 0;
  // Containers often refuse that call. The thread that has called `vfork` shows as D.
  return child.residentBytes == parent.residentBytes && (parent.state == 'D' || parent.threads > 1);
}

}  // namespace job::os
