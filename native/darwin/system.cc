// macOS has no subreaper and no pidfd. Its process table is in table.cc.
#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>

#include "../posix/os.h"

// From <sys/ptrace.h>, which zig's headers for macOS lack.
extern "C" int ptrace(int request, pid_t pid, caddr_t address, int data);

namespace job::os {
namespace {

// macOS cannot make a pair close-on-exec at birth. libuv's spawn closes all that it does not name, and so
// does the keeper.
Pair closedOnExec(const std::array<int, 2>& fds) {
  for (const int fd : fds) fcntl(fd, F_SETFD, FD_CLOEXEC);
  return {Descriptor(fds[0]), Descriptor(fds[1])};
}

}  // namespace

const int kWaitAll = 0;

bool setSubreaper(bool /*on*/) {
  errno = ENOTSUP;
  return false;
}

std::optional<bool> isSubreaper() {
  errno = ENOTSUP;
  return std::nullopt;
}

void continueOnParentDeath() {}

bool canListChildren() { return false; }

std::vector<pid_t> listChildren(pid_t /*pid*/) { return {}; }

std::optional<std::vector<pid_t>> listPids(size_t /*most*/) { return std::nullopt; }

std::optional<rlim_t> exchangeMark(pid_t /*pid*/, std::optional<rlim_t> /*next*/) { return std::nullopt; }

bool leaveGroupToChildren() { return setsid() >= 0; }

void setOomScoreAdj(const char* /*value*/) {}

ProcessHandle::ProcessHandle(pid_t pid) : pid_(pid) {}

bool ProcessHandle::signal(int number) const { return pid_ > 0 && kill(pid_, number) == 0; }

void releaseTracee(pid_t child, int signal) {
  constexpr int kDetach = 11;
  // The address 1 means: from where it stopped.
  ptrace(kDetach, child, reinterpret_cast<caddr_t>(1), signal == SIGTRAP ? 0 : signal);
}

std::optional<Pair> openPipe() {
  std::array<int, 2> fds{};
  if (pipe(fds.data()) != 0) return std::nullopt;
  return closedOnExec(fds);
}

std::optional<Pair> openSocketPair() {
  std::array<int, 2> fds{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds.data()) != 0) return std::nullopt;
  // The default of 8 KiB would throttle output; libuv raises it likewise.
  const int bytes = 64 * 1024;
  for (const int fd : fds) {
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
  }
  return closedOnExec(fds);
}

bool closeRange(int /*first*/) { return false; }

int64_t peakResidentBytes(const rusage& usage) { return usage.ru_maxrss; }

}  // namespace job::os
