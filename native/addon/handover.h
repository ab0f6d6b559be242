#pragma once

#include <sys/stat.h>

#include "../posix/descriptor.h"

namespace job {

// A descriptor on its way to a stream. A worker can be terminated after giving it up and before the stream
// has taken it. Node closes a worker's streams before its addons end, so if the descriptor still names the
// same file then, it is nobody's.
class Handover {
 public:
  Handover() = default;
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover() {
    struct stat now {};
    if (fd_ >= 0 && fstat(fd_, &now) == 0 && now.st_dev == file_.st_dev && now.st_ino == file_.st_ino)
      close(fd_);
  }

  // The one before it has arrived by now.
  void give(Descriptor descriptor) {
    const int fd = descriptor.release();
    // With no device, as for a pipe on macOS, the inode number may soon be another file's.
    fd_ = fstat(fd, &file_) == 0 && file_.st_dev != 0 ? fd : -1;
  }

 private:
  int fd_ = -1;
  struct stat file_ {};
};

}  // namespace job
