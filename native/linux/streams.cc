#include "../posix/streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "../posix/os.h"
#include "proc_file.h"

namespace job::os {
namespace {

StreamId idOf(const struct stat& file) {
  return S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) ? (StreamId{file.st_dev} << 32U) ^ file.st_ino : 0;
}

// A named pipe polls as hung up only for a reader that has seen a writer. `tee` consumes nothing, and tells
// the end of an empty pipe from EAGAIN.
bool isAtEnd(int emptyPipe) {
  const auto sink = openPipe();
  return sink && tee(emptyPipe, (*sink)[1].get(), 1, SPLICE_F_NONBLOCK) == 0;
}

}  // namespace

bool exitAwaitsTerminal() { return false; }

bool canSeeStreams() { return true; }

StreamId ownStream(int fd) {
  struct stat file {};
  return fstat(fd, &file) == 0 ? idOf(file) : 0;
}

StreamId stdoutOf(pid_t pid) {
  struct stat file {};
  return stat((folderOf(pid) + "/fd/1").c_str(), &file) == 0 ? idOf(file) : 0;
}

std::optional<InputPipe> stdinOf(pid_t pid) {
  const std::string path = folderOf(pid) + "/fd/0";
  struct stat file {};
  // Opening any other kind of file can have effects.
  if (stat(path.c_str(), &file) != 0 || !S_ISFIFO(file.st_mode)) return std::nullopt;
  const Descriptor copy(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  pollfd polled{copy.get(), POLLIN, 0};
  if (!copy || poll(&polled, 1, 0) < 0) return std::nullopt;
  const bool hasData = (polled.revents & POLLIN) != 0;
  const bool hungUp = (polled.revents & POLLHUP) != 0 || (!hasData && isAtEnd(copy.get()));
  return InputPipe{idOf(file), !hungUp, hasData};
}

}  // namespace job::os
