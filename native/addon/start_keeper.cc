#include "start_keeper.h"

#include <fcntl.h>
#include <spawn.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "../posix/descriptor.h"

namespace job {
namespace {

struct SpawnSettings {
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};

  SpawnSettings() {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    // Not `sigfillset`: glibc leaves out two signals of its own, and would then have the child ignore them.
    sigset_t all;
    memset(&all, 0xff, sizeof all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }
};

}  // namespace

pid_t startKeeper(const std::string& path, const std::vector<int>& descriptors, bool responsible) {
  SpawnSettings settings;
  const int count = static_cast<int>(descriptors.size());
  const auto isTarget = [&](int fd) {
    return fd >= 0 && fd < count && (fd <= STDERR_FILENO || descriptors[static_cast<size_t>(fd)] >= 0);
  };
  std::vector<Descriptor> copies;
  for (int target = 0; target < count; target++) {
    int source = descriptors[static_cast<size_t>(target)];
    // A source could be overwritten before its turn, or be its own target and so stay close-on-exec. Its copy
    // stays low: Linux stalls a process with threads for some 15 ms when its descriptor table has to grow.
    while (isTarget(source)) {
      source = fcntl(source, F_DUPFD_CLOEXEC, 0);
      if (source < 0) return -errno;
      copies.emplace_back(source);
    }
    int error = 0;
    if (source >= 0) {
      error = posix_spawn_file_actions_adddup2(&settings.actions, source, target);
    } else if (target <= STDERR_FILENO) {
      const int mode = target == STDIN_FILENO ? O_RDONLY : O_RDWR;
      error = posix_spawn_file_actions_addopen(&settings.actions, target, "/dev/null", mode, 0);
    }
    if (error != 0) return -error;
  }

  // Nothing of the command shows here: a search for it must not find the keeper, nor its variables affect it.
  std::string name = "job-keeper";
  std::string socket = "JOB_KEEPER_FD=" + std::to_string(count - 1);
  std::string ask = "JOB_KEEPER_RESPONSIBLE=1";
  const std::array<char*, 2> argv{name.data(), nullptr};
  const std::array<char*, 3> env{socket.data(), responsible ? ask.data() : nullptr, nullptr};
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, path.c_str(), &settings.actions, &settings.attributes, argv.data(), env.data());
  return error == 0 ? pid : -error;
}

}  // namespace job
