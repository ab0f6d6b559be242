// What the answers to several calls share.
#pragma once

#include <unistd.h>

#include <vector>

#include "../../../native/linux/proc_file.h"
#include "../../../native/posix/descriptor.h"
#include "../../../native/posix/directory.h"
#include "records.h"

namespace xnu {

// Apple silicon's, which the kernel uses under Rosetta too.
constexpr int64_t kTicksPerSecond = 24000000;

// Newest first.
inline std::vector<pid_t> allPids() {
  const auto pids = job::listNumbers("/proc").value_or(std::vector<pid_t>{});
  return {pids.rbegin(), pids.rend()};
}

inline bool isSameUser(pid_t pid) { return geteuid() == 0 || statusOf(pid, "Uid") == geteuid(); }

inline bool isSameSandbox(const Process& process) {
  return !has(kSandboxed) || process.record->sandbox == recordOf(getpid()).sandbox;
}

inline std::string linkOf(pid_t pid, const std::string& link) {
  std::array<char, 4096> target{};
  const ssize_t size = readlink((job::os::folderOf(pid) + link).c_str(), target.data(), target.size());
  return {target.data(), size < 0 ? 0 : static_cast<size_t>(size)};
}

inline std::string pathOf(pid_t pid) { return linkOf(pid, "/exe"); }

// For a child that has exited. Whether it led a session on a pty of the caller's, and its output is unread.
// If it is read, the pty is revoked.
bool waitsForTerminal(pid_t child);

// The caller has learnt of this exit, which therefore overwrites no later signal's sender.
void noteExit(pid_t child);

}  // namespace xnu
