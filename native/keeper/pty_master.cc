#include "pty_master.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <cerrno>
#include <utility>

#include "../posix/streams.h"

namespace job {
namespace {

constexpr int64_t kExitLookMs = 100;
// Two readers at once could change the order of the output, so the host gets this long.
constexpr int64_t kHostsTurnMs = 10;

// A message's fields cannot hold NUL.
std::string inHex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const char byte : bytes) {
    const auto value = static_cast<unsigned char>(byte);
    hex += {kDigits[value / 16], kDigits[value % 16]};
  }
  return hex;
}

}  // namespace

PtyMaster::PtyMaster(int fd) : master_(fd) {
  if (master_) fcntl(fd, F_SETFD, FD_CLOEXEC);
}

void PtyMaster::moveDown() {
  if (master_) master_.reset(fcntl(master_.get(), F_DUPFD_CLOEXEC, 0));
}

// After the root's exit macOS polls the master as both readable and hung up, and nobody can write.
bool PtyMaster::hasOutput() const {
  pollfd watched{master_.get(), POLLIN, 0};
  return master_ && poll(&watched, 1, 0) > 0 && (watched.revents & (POLLIN | POLLHUP)) == POLLIN;
}

Instant PtyMaster::releaseExit(pid_t root, Host& host) {
  if (!master_ || root == 0 || !os::exitAwaitsTerminal()) return kNever;
  // `getsid` does not find a process that has begun to exit. TIOCOUTQ also counts what Ctrl-S holds back.
  int unread = 0;
  if (getsid(root) < 0) ioctl(master_.get(), TIOCOUTQ, &unread);
  if (std::exchange(unreadBytes_, unread) != unread) takeAt_ = afterMs(kHostsTurnMs);
  if (unread == 0) return afterMs(kExitLookMs);
  if (now() < takeAt_) return takeAt_;
  tcflow(master_.get(), TCOON);
  host.tell(Message("output").add(inHex(take())));
  unreadBytes_ = 0;
  return afterMs(1);
}

std::string PtyMaster::take() {
  std::string taken;
  std::array<char, 4096> chunk;  // NOLINT(*-member-init): `read` fills it
  constexpr int kReadsPerTurn = 16;
  for (int reads = 0; reads < kReadsPerTurn; reads++) {
    const ssize_t count = read(master_.get(), chunk.data(), chunk.size());
    ended_ = count == 0 || (count < 0 && errno != EAGAIN);
    if (count <= 0) break;
    taken.append(chunk.data(), static_cast<size_t>(count));
  }
  return taken;
}

}  // namespace job
