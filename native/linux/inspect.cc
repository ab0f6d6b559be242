// Arguments and listening sockets, from /proc.
#include "../common/inspect.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <cerrno>
#include <map>
#include <set>

#include "../posix/argv_text.h"
#include "../posix/directory.h"
#include "../posix/os.h"
#include "as_owner.h"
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

// Most sockets are local ones, such as the stdio that Node gives a child.
bool isLocalSocket(const std::string& link) {
  std::array<char, 32> protocol{};
  return getxattr(link.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1) > 0 &&
         std::string_view(protocol.data()).substr(0, 4) == "UNIX";
}

std::optional<std::set<uint64_t>> socketsOf(const std::string& process) {
  const std::string folder = process + "/fd/";
  const auto descriptors = listNumbers(folder.c_str());
  if (!descriptors) return std::nullopt;
  std::set<uint64_t> inodes;
  std::array<char, 32> target{};
  for (const int fd : *descriptors) {
    const std::string link = folder + std::to_string(fd);
    const ssize_t size = readlink(link.c_str(), target.data(), target.size());
    if (size < 0 && meansRefusal(errno)) return std::nullopt;
    if (size < 0) continue;
    const auto inode = parseSocketLink({target.data(), static_cast<size_t>(size)});
    if (inode && !isLocalSocket(link)) inodes.insert(*inode);
  }
  return inodes;
}

// 0 if the system does not say.
uint64_t networkOf(const std::string& folder) {
  struct stat file {};
  return stat((folder + "/ns/net").c_str(), &file) == 0 ? file.st_ino : 0;
}

// Those of the network namespace of the process in `folder`. This takes milliseconds, however few there are.
OsError readTcpTables(const std::string& folder, std::vector<ListeningSocket>& sockets) {
  const auto text = readFile(folder + "/net/tcp", Length::kAny);
  if (!text) return {"read /proc/net/tcp", errno};
  parseTcpTable(*text, sockets);
  const auto text6 = readFile(folder + "/net/tcp6", Length::kAny);
  // A kernel without IPv6 has no such file.
  if (!text6 && errno != ENOENT) return {"read /proc/net/tcp6", errno};
  parseTcpTable(text6.value_or(""), sockets);
  return {};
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
  std::multimap<uint64_t, pid_t> holders;
  std::vector<int> hidden;
  // A process in each network namespace.
  std::map<uint64_t, std::string> networks;
  for (const pid_t pid : pids) {
    const std::string folder = runningFolderOf(pid);
    const AsOwner owner(pid);
    if (const auto held = socketsOf(folder)) {
      if (!held->empty()) networks.emplace(networkOf(folder), folder);
      for (const uint64_t inode : *held) holders.emplace(inode, pid);
    } else if (meansRefusal(errno)) {
      hidden.push_back(pid);
    } else if (errno != ENOENT && errno != ESRCH) {
      return {"opendir", errno};
    }
  }
  if (holders.empty() && hidden.empty()) return {};
  const uint64_t own = networkOf("/proc/self");
  networks.erase(0);
  networks[own] = "/proc/self";
  for (const auto& [network, folder] : networks) {
    std::vector<ListeningSocket> sockets;
    // Another namespace's process may have gone by now.
    if (auto error = readTcpTables(folder, sockets); error && network == own) return error;
    if (network == own && !sockets.empty()) listeners.hidden = hidden;
    for (const auto& [inode, endpoint] : sockets) {
      const auto [first, last] = holders.equal_range(inode);
      for (auto holder = first; holder != last; ++holder)
        listeners.found.push_back({holder->second, endpoint, network != own});
    }
  }
  return {};
}

}  // namespace job::os
