// Waiting for pipes without the event loop, which a synchronous call must not turn.
#include <fcntl.h>
#include <poll.h>

#include <cerrno>

#include "support.h"

namespace job {
namespace {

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

}  // namespace

void exportDescriptorBindings(Napi::Object exports) {
  exportFunction(exports, "awaitDescriptors", awaitDescriptors);
}

}  // namespace job
