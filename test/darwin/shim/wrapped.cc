// Calls that Linux has too, and answers differently. The linker's --wrap sends each __wrap_NAME its callers.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cstring>

#include "calls.h"

namespace xnu {
namespace {

int setDisclaim(posix_spawnattr_t* attributes, int disclaim) {
  attributes->__pad[0] = has(kDisclaimIgnored) ? 0 : disclaim;
  return 0;
}

// It holds only while the responsible process lives.
uint64_t responsibleIdOf(pid_t pid) {
  const auto process = find(pid);
  if (!process || !process->runs()) return UINT64_MAX;
  for (const pid_t other : allPids()) {
    if (recordOf(other).id != process->record->responsibleId) continue;
    if (const auto holder = find(other); holder && holder->runs()) return holder->record->id;
  }
  return process->record->id;
}

}  // namespace
}  // namespace xnu

extern "C" {

decltype(getsid) __real_getsid;
decltype(killpg) __real_killpg;
decltype(waitid) __real_waitid;
decltype(posix_spawn) __real_posix_spawn;
int __real_getrusage(int who, rusage* usage);

// A zombie has no session.
pid_t __wrap_getsid(pid_t pid) {
  const pid_t session = __real_getsid(pid);
  if (pid == 0 || session < 0) return session;
  const auto process = xnu::find(pid);
  return process && process->runs() ? session : xnu::fail(ESRCH);
}

// A group of zombies refuses signals.
int __wrap_killpg(pid_t group, int signal) {
  bool anyRuns = false;
  for (const pid_t pid : xnu::allPids()) {
    const auto process = getpgid(pid) == group ? xnu::find(pid) : std::nullopt;
    anyRuns = anyRuns || (process && process->runs());
  }
  const int result = __real_killpg(group, signal);
  return result == 0 && !anyRuns ? xnu::fail(EPERM) : result;
}

// XNU hands on all that was given to exit(). Linux keeps 8 bits, so every exit is made to have had a ninth.
int __wrap_waitid(idtype_t kind, id_t id, siginfo_t* info, int options) {
  const int result = __real_waitid(kind, id, info, options);
  if (result == 0 && info->si_pid != 0) xnu::noteExit(info->si_pid);
  if (result == 0 && info->si_pid != 0 && xnu::waitsForTerminal(info->si_pid)) *info = {};
  if (result == 0 && info->si_pid != 0 && info->si_code == CLD_EXITED) info->si_status |= 0x100;
  return result;
}

// In bytes.
int __wrap_getrusage(int who, rusage* usage) {
  const int result = __real_getrusage(who, usage);
  if (result == 0) usage->ru_maxrss *= 1024;
  return result;
}

int __wrap_posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                       const posix_spawnattr_t* attributes, char* const* argv, char* const* env) {
  if (attributes == nullptr || (attributes->__flags & POSIX_SPAWN_SETEXEC) == 0)
    return __real_posix_spawn(pid, path, actions, attributes, argv, env);
  xnu::Record& self = xnu::recordOf(getpid());
  if (attributes->__pad[0] != 0) self.responsibleId = self.id;
  execve(path, argv, env);
  return errno;
}

void* __wrap_dlsym(void* /*library*/, const char* name) {
  if (xnu::has(xnu::kNoResponsibility)) return nullptr;
  if (strcmp(name, "responsibility_spawnattrs_setdisclaim") == 0)
    return reinterpret_cast<void*>(xnu::setDisclaim);
  if (strcmp(name, "responsibility_get_uniqueid_responsible_for_pid") == 0)
    return reinterpret_cast<void*>(xnu::responsibleIdOf);
  return nullptr;
}
}
