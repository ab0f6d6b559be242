#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "../posix/os.h"
#include "proc_file.h"

namespace job::os {
namespace {

// gVisor refuses any change to RLIMIT_LOCKS. Neither it nor Linux enforces RLIMIT_RSS.
bool canSetLocks() {
  rlimit limit{};
  return getrlimit(RLIMIT_LOCKS, &limit) == 0 && setrlimit(RLIMIT_LOCKS, &limit) == 0;
}

// For another user's process `prlimit` takes CAP_SYS_RESOURCE, but anybody can read /proc/PID/limits.
std::optional<rlim_t> readSoftLimit(pid_t pid, std::string_view label) {
  const std::string text = readFile(folderOf(pid) + "/limits", Length::kAny).value_or("");
  const size_t line = text.find(label);
  if (line == std::string::npos) return std::nullopt;
  const char* value = &text[line + label.size()];
  char* end = nullptr;
  const rlim_t soft = strtoull(value, &end, 10);
  return end == value ? RLIM_INFINITY : soft;
}

}  // namespace

std::optional<rlim_t> exchangeMark(pid_t pid, std::optional<rlim_t> next) {
  static const bool kInLocks = canSetLocks();
  const auto resource = kInLocks ? RLIMIT_LOCKS : RLIMIT_RSS;
  rlimit limit{};
  if (prlimit(pid, resource, nullptr, &limit) != 0)
    return errno == EPERM ? readSoftLimit(pid, kInLocks ? "Max file locks" : "Max resident set")
                          : std::nullopt;
  const rlimit changed{next.value_or(0), limit.rlim_max};
  if (next) prlimit(pid, resource, &changed, nullptr);
  return limit.rlim_cur;
}

}  // namespace job::os
