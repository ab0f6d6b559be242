#include "../posix/streams.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cstdlib>
#include <string_view>

#include "../posix/os.h"
#include "as_owner.h"
#include "local_socket.h"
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

bool isNamed(int pipe) {
  struct statfs system {};
  return fstatfs(pipe, &system) == 0 && system.f_type != PIPEFS_MAGIC;
}

}  // namespace

bool exitAwaitsTerminal() { return false; }

bool canSeeStreams() { return true; }

StreamId ownStream(int fd) {
  struct stat file {};
  return fstat(fd, &file) == 0 ? idOf(file) : 0;
}

StreamId streamOf(pid_t pid, int fd) {
  const AsOwner owner(pid);
  struct stat file {};
  return stat((folderOf(pid) + "/fd/" + std::to_string(fd)).c_str(), &file) == 0 ? idOf(file) : 0;
}

std::vector<StreamId> outputsOf(pid_t pid) {
  const AsOwner owner(pid);
  std::vector<StreamId> ids;
  for (int fd = STDOUT_FILENO; fd < kOutputsEnd; fd++) {
    const std::string path = folderOf(pid) + "/fd/" + std::to_string(fd);
    // The link's own mode is the one in which the file was opened.
    struct stat file {};
    if (lstat(path.c_str(), &file) != 0 || (file.st_mode & S_IWUSR) == 0) continue;
    if (stat(path.c_str(), &file) == 0 && idOf(file) != 0) ids.push_back(idOf(file));
  }
  return ids;
}

Written writtenBy(pid_t pid) {
  const AsOwner owner(pid);
  const std::string text = readFile(folderOf(pid) + "/io", Length::kOneRead).value_or("");
  const auto valueOf = [&text](std::string_view label) -> int64_t {
    const size_t at = text.find(label);
    return at == std::string::npos ? 0 : strtoll(&text[at + label.size()], nullptr, 10);
  };
  return {valueOf("wchar:"), valueOf("syscw:")};
}

std::optional<InputPipe> stdinOf(pid_t pid) {
  const AsOwner owner(pid);
  const std::string path = folderOf(pid) + "/fd/0";
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return std::nullopt;
  if (S_ISSOCK(file.st_mode)) {
    // One that the kernel does not describe counts as ended. If that is wrong, it costs a helper's rest.
    const LocalSocket socket = readLocalSocket(file.st_ino).value_or(LocalSocket{true});
    struct stat peer = file;
    peer.st_ino = socket.peerInode;
    return InputPipe{idOf(file), !socket.hasEnded, socket.unreadBytes > 0, true, idOf(peer)};
  }
  // Opening any other kind of file can have effects.
  if (!S_ISFIFO(file.st_mode)) return std::nullopt;
  const Descriptor copy(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  pollfd polled{copy.get(), POLLIN, 0};
  if (!copy || poll(&polled, 1, 0) < 0) return std::nullopt;
  const bool hasData = (polled.revents & POLLIN) != 0;
  const bool hungUp = (polled.revents & POLLHUP) != 0 || (!hasData && isAtEnd(copy.get()));
  return InputPipe{idOf(file), !hungUp, hasData, false, idOf(file), hasData && isNamed(copy.get())};
}

}  // namespace job::os
