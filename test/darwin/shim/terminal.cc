// Where XNU's pty differs from Linux's, as seen from the master. The programs on it still have Linux's.
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstring>

#include "calls.h"

extern "C" {
decltype(posix_openpt) __real_posix_openpt;
decltype(read) __real_read;
decltype(write) __real_write;
decltype(poll) __real_poll;
decltype(tcflow) __real_tcflow;
int __real_ioctl(int fd, unsigned long request, void* argument);
}

namespace xnu {
namespace {

constexpr std::string_view kEcho = "^D\b\b";

// Null unless `fd` is a master.
Pty* ptyAt(int fd) {
  unsigned number = 0;
  return __real_ioctl(fd, TIOCGPTN, &number) == 0 ? &ptyOf(number) : nullptr;
}

// During a read, Linux's queue can look empty while more is to come, and the read takes what is written
// meanwhile.
class Turn {
 public:
  // The holder may have been killed.
  explicit Turn(Pty& pty) : pty_(pty) {
    for (int waits = 0; pty.busy.exchange(true) && waits < 10000; waits++) usleep(100);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { pty_.busy = false; }

 private:
  Pty& pty_;
};

int unreadBytes(int master) {
  // This waits for what Linux has yet to move into the queue.
  pollfd polled{master, POLLIN, 0};
  __real_poll(&polled, 1, 0);
  int count = 0;
  __real_ioctl(master, FIONREAD, &count);
  return count;
}

void revokePty(int master) {
  if (ptyAt(master)->revoked.exchange(true)) return;
  // The byte wakes the master's readers, who then find the end.
  const job::Descriptor slave(ioctl(master, TIOCGPTPEER, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  __real_write(slave.get(), "", 1);
}

}  // namespace

bool waitsForTerminal(pid_t child) {
  const auto process = find(child);
  if (!process || process->runs() || process->sid != child) return false;
  // A keeper has no master but its own job's.
  for (const int fd : job::listNumbers("/proc/self/fd").value_or(std::vector<int>{})) {
    if (ptyAt(fd) == nullptr || pathOf(getpid()).find("job-keeper") == std::string::npos) continue;
    const Turn turn(*ptyAt(fd));
    if (!ptyAt(fd)->revoked && unreadBytes(fd) > 0) return true;
    revokePty(fd);
  }
  return false;
}

}  // namespace xnu

extern "C" {

int __wrap_posix_openpt(int flags) {
  const int master = __real_posix_openpt(flags);
  if (xnu::Pty* pty = xnu::ptyAt(master)) new (pty) xnu::Pty{};
  return master;
}

ssize_t __wrap_read(int fd, void* into, size_t size) {
  using namespace xnu;
  Pty* pty = ptyAt(fd);
  if (pty == nullptr) return __real_read(fd, into, size);
  const Turn turn(*pty);
  if (pty->revoked) return 0;
  if (pty->stopped) return fail(EAGAIN);
  if (pty->echoes <= 0 || size < kEcho.size()) return __real_read(fd, into, size);
  pty->echoes--;
  return static_cast<ssize_t>(kEcho.copy(static_cast<char*>(into), size));
}

ssize_t __wrap_write(int fd, const void* from, size_t size) {
  xnu::Pty* pty = xnu::ptyAt(fd);
  termios modes{};
  if (pty == nullptr || size == 0 || tcgetattr(fd, &modes) != 0) return __real_write(fd, from, size);
  const auto* keys = static_cast<const cc_t*>(from);
  // Ctrl-S holds up the reader, and not the writer.
  pty->stopped = size == 1 && (modes.c_iflag & IXON) != 0 && keys[0] == modes.c_cc[VSTOP];
  if (pty->stopped) return 1;
  const ssize_t count = __real_write(fd, from, size);
  constexpr tcflag_t kEchoing = ICANON | ECHO | ECHOCTL;
  for (ssize_t at = 0; at < count && (modes.c_lflag & kEchoing) == kEchoing; at++)
    pty->echoes += keys[at] == modes.c_cc[VEOF] ? 1 : 0;
  return count;
}

int __wrap_poll(pollfd* fds, nfds_t count, int timeout) {
  int ready = __real_poll(fds, count, timeout);
  for (pollfd* each = fds; ready >= 0 && each != fds + count; each++) {
    const xnu::Pty* pty = xnu::ptyAt(each->fd);
    if (pty == nullptr || !pty->revoked) continue;
    if (each->revents == 0) ready++;
    each->revents = POLLIN | POLLHUP;
  }
  return ready;
}

int __wrap_tcflow(int fd, int action) {
  if (xnu::Pty* pty = xnu::ptyAt(fd)) pty->stopped = action == TCOOFF;
  return __real_tcflow(fd, action);
}

// Both ends share one terminal, whose output is what the master reads.
int __wrap_ioctl(int fd, unsigned long request, void* argument) {
  if (xnu::ptyAt(fd) == nullptr) return __real_ioctl(fd, request, argument);
  if (request == TIOCSIG) tcflush(fd, TCIFLUSH);
  if (request != TIOCOUTQ) return __real_ioctl(fd, request, argument);
  *static_cast<int*>(argument) = xnu::unreadBytes(fd);
  return 0;
}
}
