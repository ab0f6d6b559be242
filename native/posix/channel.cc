#include "channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <climits>

namespace job {

// MSG_DONTWAIT would save this call, but macOS ignores it when sending.
Channel::Channel(Descriptor socket) : socket_(std::move(socket)) { fcntl(fd(), F_SETFL, O_NONBLOCK); }

void Channel::moveDown() {
  const int lower = fcntl(fd(), F_DUPFD_CLOEXEC, 0);
  if (lower >= 0) socket_.reset(lower);
}

void Channel::queue(std::string_view message) { appendFrame(outbox_, message); }

void Channel::flush() {
  while (hasUnsent()) {
    const ssize_t count = send(fd(), outbox_.data() + sent_, outbox_.size() - sent_, MSG_NOSIGNAL);
    if (count >= 0) {
      sent_ += static_cast<size_t>(count);
    } else if (errno == EAGAIN || errno == ENOBUFS) {
      return;
    } else if (errno != EINTR) {
      break;  // Nobody is left to read it; `fill` reports that.
    }
  }
  outbox_.clear();
  sent_ = 0;
}

void Channel::fill() {
  std::array<char, 4096> chunk;  // NOLINT(*-member-init): `read` fills it
  while (!ended()) {
    const ssize_t count = read(fd(), chunk.data(), chunk.size());
    if (count > 0) {
      reader_.append({chunk.data(), static_cast<size_t>(count)});
    } else if (count < 0 && errno == EAGAIN) {
      return;
    } else if (count == 0 || errno != EINTR) {
      ended_ = true;
    }
  }
}

bool Channel::wait(short events, Instant deadline) const {
  pollfd watched{fd(), events, 0};
  for (Instant left = deadline - now(); left > 0; left = deadline - now()) {
    const int64_t ms = std::min<int64_t>(left / kMicrosPerMs + 1, INT_MAX);
    if (poll(&watched, 1, static_cast<int>(ms)) > 0) return true;
  }
  return false;
}

}  // namespace job
