#include "as_owner.h"

#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "proc_file.h"

namespace job::os {
namespace {

// Only a process that was dumpable at first, since the destructor makes it so again.
bool isNeededAndAllowed() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  const auto has = [&sets](unsigned capability) { return (sets[0].effective & (1U << capability)) != 0; };
  return !has(CAP_SYS_PTRACE) && has(CAP_SETUID) && has(CAP_SETGID) &&
         prctl(PR_GET_DUMPABLE, 0UL, 0UL, 0UL, 0UL) == 1;
}

}  // namespace

AsOwner::AsOwner(pid_t pid) {
  static const bool kApplies = isNeededAndAllowed();
  struct stat folder {};
  if (!kApplies || geteuid() != 0 || stat(folderOf(pid).c_str(), &folder) != 0) return;
  changed_ = folder.st_uid != 0 || folder.st_gid != getegid();
  if (!changed_) return;
  prctl(PR_GET_PDEATHSIG, &parentDeathSignal_, 0UL, 0UL, 0UL);
  setfsgid(folder.st_gid);
  setfsuid(folder.st_uid);
}

AsOwner::~AsOwner() {
  if (!changed_) return;
  const int error = errno;
  setfsuid(0);
  setfsgid(getegid());
  // Any change of ids clears these two.
  prctl(PR_SET_DUMPABLE, 1UL, 0UL, 0UL, 0UL);
  prctl(PR_SET_PDEATHSIG, static_cast<unsigned long>(parentDeathSignal_), 0UL, 0UL, 0UL);
  errno = error;
}

}  // namespace job::os
