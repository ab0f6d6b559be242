#pragma once

#include <sys/types.h>

namespace job::os {

// /proc shows a process's descriptors and system call to its own user, and to a root that has CAP_SYS_PTRACE.
// Docker's root lacks that by default, though it may start a job as another user. While this object lives,
// the calling thread of such a root has the file system ids of the user who runs `pid`. For any other caller
// it does nothing.
class AsOwner {
 public:
  explicit AsOwner(pid_t pid);
  AsOwner(const AsOwner&) = delete;
  AsOwner& operator=(const AsOwner&) = delete;
  ~AsOwner();

 private:
  bool changed_ = false;
  int parentDeathSignal_ = 0;
};

}  // namespace job::os
