#include "../posix/group_kill.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>

#include "../posix/descriptor.h"
#include "call_numbers.h"

namespace job::os {
namespace {

// From linux/pidfd.h, which older systems lack.
constexpr unsigned kToProcessGroup = 4;
constexpr uint64_t kInfoHasPids = 1;
struct PidfdInfo {
  uint64_t mask;
  uint64_t cgroupId;
  uint32_t pid;
  uint32_t tgid;
  uint32_t ppid;
  std::array<uint32_t, 9> credentials;
};
static_assert(sizeof(PidfdInfo) == 64);

}  // namespace

bool killGroupOfChild(pid_t parent, pid_t leader) {
  const Descriptor pidfd(static_cast<int>(syscall(kPidfdOpen, leader, 0)));
  PidfdInfo info{};
  // Not `ioctl`, whose request has another type in musl.
  if (!pidfd || syscall(SYS_ioctl, pidfd.get(), _IOWR(0xff, 11, PidfdInfo), &info) != 0) return false;
  // A parent outside the caller's pid namespace reads as 0.
  if ((info.mask & kInfoHasPids) == 0 || parent <= 0 || static_cast<pid_t>(info.ppid) != parent) return false;
  return syscall(kPidfdSendSignal, pidfd.get(), SIGKILL, nullptr, kToProcessGroup) == 0;
}

}  // namespace job::os
