// Arguments and listening sockets, from /proc.
#include "../common/inspect.h"

#include <cerrno>
#include <set>

#include "../posix/argv_text.h"
#include "../posix/directory.h"
#include "../posix/os.h"
#include "proc_file.h"
#include "socket_text.h"

namespace job::os {
namespace {

// A leader that has exited shows neither arguments nor descriptors, while its other threads still have them.
std::string runningFolderOf(pid_t pid) {
  std::string folder = folderOf(pid);
  const auto process = readProcess(pid);
  if (!process || process->state != 'Z') return folder;
  for (const pid_t thread : listNumbers((folder + "/task").c_str()).value_or(std::vector<pid_t>{})) {
    if (thread != pid) return folder + "/task/" + std::to_string(thread);
  }
  return folder;
}

bool meansRefusal(int error) { return error == EACCES || error == EPERM; }

std::optional<std::set<uint64_t>> socketsOf(pid_t pid) {
  const std::string folder = runningFolderOf(pid) + "/fd/";
  const auto descriptors = listNumbers(folder.c_str());
  if (!descriptors) return std::nullopt;
  std::set<uint64_t> inodes;
  std::array<char, 32> target{};
  for (const int fd : *descriptors) {
    const ssize_t size = readlink((folder + std::to_string(fd)).c_str(), target.data(), target.size());
    if (size < 0 && meansRefusal(errno)) return std::nullopt;
    if (size < 0) continue;
    if (const auto inode = parseSocketLink({target.data(), static_cast<size_t>(size)})) inodes.insert(*inode);
  }
  return inodes;
}

OsError readTcpTable(const char* path, std::vector<ListeningSocket>& sockets) {
  const auto text = readFile(path, Length::kAny);
  if (text) parseTcpTable(*text, sockets);
  return check(text.has_value(), "read /proc/net/tcp");
}

}  // namespace

OsError checkInspectable() { return check(canSeeProcesses(), "read /proc"); }

std::optional<Argv> readArgv(int pid) {
  const auto text = readFile(runningFolderOf(pid) + "/cmdline", Length::kAny);
  // It is empty while the process exits, and for a moment of `execve`.
  if (!text || text->empty()) return std::nullopt;
  return parseCmdline(*text);
}

OsError readListeners(const std::vector<int>& pids, Listeners& listeners) {
  std::vector<ListeningSocket> sockets;
  if (auto error = readTcpTable("/proc/self/net/tcp", sockets)) return error;
  // A kernel without IPv6 has no such file.
  if (auto error = readTcpTable("/proc/self/net/tcp6", sockets); error && error.code != ENOENT) return error;
  if (sockets.empty()) return {};
  for (const pid_t pid : pids) {
    if (const auto held = socketsOf(pid)) {
      for (const auto& [inode, endpoint] : sockets) {
        if (held->count(inode) > 0) listeners.found.push_back({pid, endpoint});
      }
    } else if (meansRefusal(errno)) {
      listeners.hidden.push_back(pid);
    } else if (errno != ENOENT && errno != ESRCH) {
      return {"opendir", errno};
    }
  }
  return {};
}

}  // namespace job::os
