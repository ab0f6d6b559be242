// The calls behind `spawn-in-job/native` and the fallback mechanism.
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "../posix/signalling.h"
#include "support.h"

namespace job {
namespace {

template <typename Value>
Result<Value> orErrno(std::optional<Value> value, const char* call) {
  if (!value) return OsError{call, errno};
  return std::move(*value);
}

Result<pid_t> startSession() {
  const pid_t session = setsid();
  if (session < 0) return OsError{"setsid", errno};
  return session;
}

OsError signalGroup(pid_t group, int signal) {
  // To the kernel, 0 is the caller's group and 1 is every process.
  if (group < 2 || group == getpgrp()) return {"killpg", EINVAL};
  return check(killpg(group, signal) == 0, "killpg");
}

Result<Napi::Value> reapOrphan(pid_t pid, Napi::Env env) {
  // 0 and less would take any child, libuv's too.
  if (pid < 1) return OsError{"waitpid", EINVAL};
  int status = 0;
  const pid_t reaped = waitpid(pid, &status, WNOHANG | os::kWaitAll);
  if (reaped < 0) return OsError{"waitpid", errno};
  if (reaped == 0) return env.Undefined();
  Napi::Object exit = Napi::Object::New(env);
  exit.Set("exitCode", WIFEXITED(status) ? WEXITSTATUS(status) : 0);
  exit.Set("signal", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
  return exit;
}

std::optional<ProcessInfo> visibleProcess(pid_t pid) {
  return pid > 0 && os::canSeeProcesses() ? os::readProcess(pid) : std::nullopt;
}

bool signalProcess(pid_t pid, int64_t startTime, int signal) {
  return os::canSeeProcesses() && signalIfSame(pid, startTime, {signal});
}

// Pages that are never touched cost nothing, and still count against every limit on reserved memory.
bool canAllocate(size_t bytes) {
  void* area = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  return area != MAP_FAILED && munmap(area, bytes) == 0;
}

}  // namespace

void exportProcessBindings(Napi::Object exports) {
  exportFunction(exports, "setsid", startSession);
  exportFunction(exports, "getpgrp", [] { return getpgrp(); });
  exportFunction(exports, "killpg", signalGroup);
  exportFunction(exports, "setChildSubreaper", [](bool on) { return check(os::setSubreaper(on), "prctl"); });
  exportFunction(exports, "isChildSubreaper", [] { return orErrno(os::isSubreaper(), "prctl"); });
  exportFunction(exports, "reapOrphan", reapOrphan);
  exportFunction(exports, "processTable", [] { return orErrno(os::readProcessTable(), "processTable"); });
  exportFunction(exports, "processInfo", visibleProcess);
  exportFunction(exports, "signalProcess", signalProcess);
  exportFunction(exports, "canAllocate", canAllocate);
}

}  // namespace job
