#include "../common/durable_bindings.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "../posix/channel.h"
#include "../posix/local_socket.h"
#include "../posix/streams.h"
#include "support.h"

namespace job {
namespace {

// `flock` belongs to the open file, so a keeper that inherits the descriptor holds the lock.
OsError lockPath(Descriptor& file, const std::string& path, bool exclusive) {
  const int flags = (exclusive ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  if (auto error = file.take(open(path.c_str(), flags, S_IRUSR | S_IWUSR), "open")) return error;
  const bool locked = flock(file.get(), (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0;
  if (!locked && errno != EWOULDBLOCK) return {"flock", errno};
  // Its last holder may have removed it.
  struct stat status {};
  if (!locked || fstat(file.get(), &status) != 0 || status.st_nlink == 0) file.reset();
  return {};
}

Result<std::vector<std::string>> askKeeper(const std::string& address, const std::string& question,
                                           int waitMs) {
  Descriptor end;
  if (auto error = end.take(socket(AF_UNIX, SOCK_STREAM, 0), "socket")) return error;
  fcntl(end.get(), F_SETFD, FD_CLOEXEC);
  Channel channel(std::move(end));
  if (auto error = check(withAddress(connect, channel.fd(), address), "connect")) return error;
  channel.queue(question);
  channel.flush();
  std::vector<std::string> answers;
  for (const Instant deadline = afterMs(waitMs); !channel.ended() && channel.wait(POLLIN, deadline);) {
    channel.fill();
    while (auto answer = channel.next()) answers.push_back(std::move(*answer));
  }
  return answers;
}

}  // namespace

void exportDurableBindings(Napi::Object exports) {
  exportLocks(exports, lockPath).exportMethod(exports, "descriptorOfLock", [](Descriptor& file) {
    return file.get();
  });
  exportFunction(exports, "askKeeper", askKeeper);
  exportFunction(exports, "stdoutOf",
                 [](pid_t pid) { return std::to_string(os::streamOf(pid, STDOUT_FILENO)); });
}

}  // namespace job
