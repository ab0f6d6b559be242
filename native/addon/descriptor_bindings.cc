// The pipes and ptys of jobs, which JavaScript reads and writes here or hands on to a stream. libuv's own
// streams do not fit a pty: they write to a master blocking, and take its hang-up for the end while output is
// unread.
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <map>

#include "../posix/os.h"
#include "handover.h"
#include "pty.h"
#include "support.h"
#include "watch.h"

namespace job {
namespace {

struct OpenEnd {
  Descriptor fd;
  Watch::Owned watch;  // After the descriptor, so that it is destroyed first.
};

// What one JavaScript environment has not yet closed or given to a stream. A worker can be terminated at any
// time.
struct Descriptors {
  std::map<int, OpenEnd> open;
  Handover handover;

  std::vector<int> take(Pair pair) {
    std::vector<int> fds;
    for (Descriptor& end : pair) {
      fds.push_back(end.get());
      open[fds.back()].fd = std::move(end);
    }
    return fds;
  }

  Watch* watchOf(int fd) {
    const auto found = open.find(fd);
    return found == open.end() ? nullptr : found->second.watch.get();
  }
};

Result<std::vector<int>> openPair(Descriptors& all, bool realPipe, int bytes) {
  auto pair = realPipe ? os::openPipe() : os::openSocketPair();
  if (!pair) return OsError{realPipe ? "pipe" : "socketpair", errno};
#ifdef F_SETPIPE_SZ
  // Refused past the user's allowance of pipe memory. The pipe then works at the size that it has.
  if (realPipe && bytes > 0) fcntl((*pair)[0].get(), F_SETPIPE_SZ, bytes);
#endif
  if (!realPipe && bytes > 0) setsockopt((*pair)[1].get(), SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
  return all.take(std::move(*pair));
}

// `fd` keeps its number and its flags.
Result<int> reconnect(Descriptors& all, int fd) {
  auto pair = os::openSocketPair();
  if (!pair) return OsError{"socketpair", errno};
  auto& [ours, theirs] = *pair;
  if (fcntl(ours.get(), F_SETFL, fcntl(fd, F_GETFL)) != 0 || dup2(ours.get(), fd) < 0)
    return OsError{"dup2", errno};
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  const int other = theirs.get();
  all.open[other].fd = std::move(theirs);
  return other;
}

Result<std::vector<int>> openPty(Descriptors& all, int columns, int rows) {
  Pair ends;
  if (auto error = pty::open(ends, columns, rows)) return error;
  return all.take(std::move(ends));
}

Result<std::string> nameOfPty(int master) {
  std::array<char, 128> name{};
  if (ptsname_r(master, name.data(), name.size()) != 0) return OsError{"ptsname_r", errno};
  return std::string(name.data());
}

OsError setPtyPixels(int master, int width, int height) {
  winsize size{};
  if (ioctl(master, TIOCGWINSZ, &size) != 0) return {"ioctl", errno};
  size.ws_xpixel = static_cast<unsigned short>(width);
  size.ws_ypixel = static_cast<unsigned short>(height);
  return check(ioctl(master, TIOCSWINSZ, &size) == 0, "ioctl");
}

OsError watchDescriptor(Descriptors& all, int fd, Napi::Function onReady) {
  const auto found = all.open.find(fd);
  if (found == all.open.end()) return {"watch", EBADF};
  found->second.watch = Watch::start(fd, onReady);
  return found->second.watch ? OsError() : OsError{"watch", ENOMEM};
}

void setWatched(Descriptors& all, int fd, bool reading, bool writing) {
  if (Watch* watch = all.watchOf(fd)) watch->setEvents(reading, writing);
}

void referenceDescriptor(Descriptors& all, int fd, bool referenced) {
  if (Watch* watch = all.watchOf(fd)) watch->setReferenced(referenced);
}

bool mustWait() { return errno == EAGAIN || errno == EINTR; }

// One `read` of a pty brings 4 KiB at most. After its last byte Linux answers EIO, and macOS 0.
ssize_t readDescriptor(int fd, Bytes into) {
  size_t filled = 0;
  while (filled < into.size) {
    const ssize_t count = read(fd, into.data + filled, into.size - filled);
    if (count <= 0 && filled == 0) return count < 0 && mustWait() ? 0 : -1;
    if (count <= 0) break;
    filled += static_cast<size_t>(count);
  }
  return static_cast<ssize_t>(filled);
}

ssize_t writeDescriptor(int fd, Bytes from) {
  const ssize_t count = write(fd, from.data, from.size);
  return count < 0 && mustWait() ? 0 : count;
}

void disownDescriptor(Descriptors& all, int fd) {
  if (auto node = all.open.extract(fd)) all.handover.give(std::move(node.mapped().fd));
}

// For a synchronous call, which must not turn the event loop.
Result<std::vector<int>> awaitDescriptors(const std::vector<int>& reading, int writing, int waitMs) {
  // `poll` passes over a negative descriptor.
  std::vector<pollfd> fds{{writing, POLLOUT, 0}};
  for (const int fd : reading) fds.push_back({fd, POLLIN, 0});
  // Room for one byte is no room for all that is left to write.
  if (writing >= 0) fcntl(writing, F_SETFL, O_NONBLOCK);
  if (poll(fds.data(), static_cast<nfds_t>(fds.size()), waitMs) < 0 && errno != EINTR)
    return OsError{"poll", errno};
  std::vector<int> ready;
  for (const pollfd& fd : fds) {
    if (fd.revents != 0) ready.push_back(fd.fd);
  }
  return ready;
}

// Lowest first, so a master before its slave: on macOS the slave's last close waits for a master that is
// open.
void closeAll(void* owned) {
  const std::unique_ptr<Descriptors> all(static_cast<Descriptors*>(owned));
  while (!all->open.empty()) all->open.erase(all->open.begin());
}

}  // namespace

int unreadBytes(int fd) {
  int bytes = 0;
  return ioctl(fd, FIONREAD, &bytes) == 0 ? bytes : 0;
}

void exportDescriptorBindings(Napi::Object exports) {
  auto* all = new Descriptors();
  napi_add_env_cleanup_hook(exports.Env(), closeAll, all);
  exportFunction(exports, "doWithoutLibuv", Watch::doWithoutLibuv);
  exportFunction(exports, "openPair", openPair, all);
  exportFunction(exports, "reconnect", reconnect, all);
  exportFunction(exports, "openPty", openPty, all);
  exportFunction(exports, "nameOfPty", nameOfPty);
  exportFunction(exports, "setPtyPixels", setPtyPixels);
  exportFunction(exports, "watchDescriptor", watchDescriptor, all);
  exportFunction(exports, "setWatched", setWatched, all);
  exportFunction(exports, "referenceDescriptor", referenceDescriptor, all);
  exportFunction(exports, "readDescriptor", readDescriptor);
  exportFunction(exports, "unreadBytes", unreadBytes);
  exportFunction(exports, "writeDescriptor", writeDescriptor);
  exportFunction(
      exports, "closeDescriptor", [](Descriptors& own, int fd) { own.open.erase(fd); }, all);
  exportFunction(exports, "disownDescriptor", disownDescriptor, all);
  exportFunction(exports, "awaitDescriptors", awaitDescriptors);
}

}  // namespace job
