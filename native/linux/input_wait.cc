// /proc/PID/task/TID/syscall has the call that a thread sleeps in, and its arguments. Reading it takes the
// right to trace, which an ancestor has unless the program is setuid or a policy says otherwise.
#include "../posix/input_wait.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "../posix/descriptor.h"
#include "../posix/directory.h"
#include "as_owner.h"
#include "proc_file.h"

namespace job::os {
namespace {

constexpr uint64_t kMostPolled = 1024;
// Older headers lack it. Calls this new have one number on every architecture.
constexpr uint64_t kEpollPwait2 = 441;

using Awaited = std::vector<uint64_t>;

template <typename Item>
std::vector<Item> readArray(const std::string& thread, uint64_t address, uint64_t count) {
  std::vector<Item> items(std::min(count, kMostPolled));
  if (items.empty() || address == 0) return {};
  const Descriptor memory(open((thread + "/mem").c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t bytes =
      pread(memory.get(), items.data(), items.size() * sizeof(Item), static_cast<off_t>(address));
  items.resize(bytes < 0 ? 0 : static_cast<size_t>(bytes) / sizeof(Item));
  return items;
}

Awaited awaitedByPoll(const std::string& thread, uint64_t address, uint64_t count) {
  Awaited found;
  for (const pollfd& entry : readArray<pollfd>(thread, address, count)) {
    if (entry.fd >= 0 && (entry.events & POLLIN) != 0) found.push_back(static_cast<uint64_t>(entry.fd));
  }
  return found;
}

Awaited awaitedBySelect(const std::string& thread, uint64_t count, uint64_t address) {
  constexpr uint64_t kBits = 64;
  const auto words = readArray<uint64_t>(thread, address, (count + kBits - 1) / kBits);
  Awaited found;
  for (uint64_t fd = 0; fd < std::min<uint64_t>(count, words.size() * kBits); fd++) {
    if (((words[fd / kBits] >> (fd % kBits)) & 1U) != 0) found.push_back(fd);
  }
  return found;
}

// Each descriptor that is watched has a line "tfd: DECIMAL events: HEX …".
Awaited awaitedByEpoll(const std::string& thread, uint64_t epoll) {
  const std::string text = readFile(thread + "/fdinfo/" + std::to_string(epoll), Length::kAny).value_or("");
  Awaited found;
  for (size_t at = text.find("tfd:"); at != std::string::npos; at = text.find("tfd:", at + 1)) {
    const size_t events = text.find("events:", at);
    if (events == std::string::npos || found.size() == kMostPolled) break;
    if ((strtoull(&text[events + sizeof "events"], nullptr, 16) & EPOLLIN) != 0) {
      found.push_back(strtoull(&text[at + sizeof "tfd"], nullptr, 10));
    }
  }
  return found;
}

// The descriptors that the thread waits to read.
// `line` is "NUMBER 0xFIRST 0xSECOND …" within a call, and otherwise "running" or "-1 …".
Awaited awaitedBy(const std::string& thread, const std::string& line) {
  if (line.empty() || line[0] < '0' || line[0] > '9') return {};
  std::array<uint64_t, 3> fields{};
  const char* next = line.c_str();
  for (uint64_t& field : fields) {
    char* end = nullptr;
    field = strtoull(next, &end, 0);
    next = end;
  }
  const auto [call, first, second] = fields;
  switch (call) {
    case SYS_read:
    case SYS_readv:
    case SYS_splice:
      return {first};
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      return awaitedByPoll(thread, first, second);
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
      return awaitedBySelect(thread, first, second);
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case kEpollPwait2:
      return awaitedByEpoll(thread, first);
    default:
      return {};
  }
}

bool isInputFile(const std::string& path, const InputFile& input) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return false;
  if (input.isTerminal && S_ISCHR(file.st_mode) && file.st_rdev == makedev(5, 0)) return true;  // /dev/tty
  return file.st_dev == input.device && file.st_ino == input.inode;
}

}  // namespace

std::optional<bool> isWaitingToRead(pid_t pid, const InputFile& input) {
  const AsOwner owner(pid);
  const std::string tasks = folderOf(pid) + "/task/";
  for (const int id : listNumbers(tasks.c_str()).value_or(std::vector<int>{})) {
    const std::string thread = tasks + std::to_string(id);
    const auto call = readFile(thread + "/syscall", Length::kOneRead);
    // The file is refused, or missing as in gVisor, and the thread has not just exited.
    if (!call && access(thread.c_str(), F_OK) == 0) return std::nullopt;
    for (const uint64_t fd : awaitedBy(thread, call.value_or(""))) {
      if (isInputFile(thread + "/fd/" + std::to_string(fd), input)) return true;
    }
  }
  return false;
}

}  // namespace job::os
