#include "launch.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <tuple>

#include "../posix/directory.h"
#include "../posix/os.h"

namespace job {
namespace {

// All that the child needs, made beforehand: it shares the keeper's memory until it execs, so it must not
// allocate.
struct Prepared {
  std::vector<std::string> paths;
  // For a script without a #! line: "sh", a slot for its path, then the arguments.
  std::vector<const char*> shellArgv;
  // A `forked` frame that ends in a run of zeros, for the child to write its pid over.
  std::string announcement;
};

Prepared prepare(const Plan& plan) {
  Prepared prepared{placesToLook(plan), {"/bin/sh"}, {}};
  prepared.shellArgv.insert(prepared.shellArgv.end(), plan.argv.begin(), plan.argv.end());
  appendFrame(prepared.announcement, Message("forked").add("0000000000").text());
  return prepared;
}

// The root could kill its keeper at once, so the host learns the pid before the root's first instruction.
void announce(std::string& frame, int hostFd) {
  size_t digit = frame.size() - 1;
  for (pid_t pid = getpid(); pid > 0; pid /= 10) frame[--digit] = static_cast<char>('0' + pid % 10);
  if (write(hostFd, frame.data(), frame.size()) < 0) _exit(127);
}

void execute(const char* path, const std::vector<const char*>& argv, const Plan& plan) {
  execve(path, const_cast<char* const*>(argv.data()), const_cast<char* const*>(plan.env.data()));
}

// Looks as `execvp` does. Returns the errno if nothing ran.
int executeFirstFound(const Plan& plan, Prepared& prepared) {
  bool denied = false;
  errno = ENOENT;
  for (const std::string& path : prepared.paths) {
    execute(path.c_str(), plan.argv, plan);
    if (errno == ENOEXEC) {
      prepared.shellArgv[1] = path.c_str();
      execute("/bin/sh", prepared.shellArgv, plan);
    }
    denied = denied || errno == EACCES;
    const std::array kLookFurther{EACCES, ENOENT, ENOTDIR, ESTALE, ENODEV, ETIMEDOUT};
    if (std::find(kLookFurther.begin(), kLookFurther.end(), errno) == kLookFurther.end()) return errno;
  }
  return denied ? EACCES : errno;
}

bool takePty(const Plan& plan) {
  // As after a login, so that the user can open it by its name. The descriptors work without that.
  if (plan.uid >= 0) std::ignore = fchown(STDIN_FILENO, static_cast<uid_t>(plan.uid), static_cast<gid_t>(-1));
  return ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0;
}

int becomeRoot(const Plan& plan, Prepared& prepared, int hostFd) {
  if (plan.cgroupEntrance >= 0 && write(plan.cgroupEntrance, "0", 1) < 0) return errno + kAtCgroup;
  if (!plan.terminal && (plan.session ? setsid() : setpgid(0, 0)) < 0) return errno;
  if (plan.ptyMaster >= 0 && !takePty(plan)) return errno;
  if (*plan.cwd != '\0' && chdir(plan.cwd) != 0) return errno;
  if (*plan.oomScoreAdj != '\0') os::setOomScoreAdj(plan.oomScoreAdj);
  // Only a privileged caller can drop its groups, and only such a caller needs to.
  if (plan.uid >= 0 || plan.gid >= 0) setgroups(0, nullptr);
  if (plan.gid >= 0 && setgid(static_cast<gid_t>(plan.gid)) != 0) return errno;
  if (plan.uid >= 0 && setuid(static_cast<uid_t>(plan.uid)) != 0) return errno;
  announce(prepared.announcement, hostFd);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  return executeFirstFound(plan, prepared);
}

[[noreturn]] void runChild(const Plan& plan, Prepared& prepared, int hostFd, const Pair& errors) {
  const int error = becomeRoot(plan, prepared, hostFd);
  _exit(write(errors[1].get(), &error, sizeof error) < 0 ? 126 : 127);
}

// The two ways to fork return the root's pid, or minus an errno.

// Not inlined, so that the child's stack frames lie wholly below what the keeper still needs.
[[gnu::noinline]] pid_t forkInNewSession(const Plan& plan, Prepared& prepared, int hostFd,
                                         const Pair& errors) {
  // The session's id is the keeper's pid, which lets the host find the job even if the keeper is killed.
  if (setsid() < 0) return -errno;
  // Changing user touches the C library's state, which a vfork child would share.
  const bool changesUser = plan.uid >= 0 || plan.gid >= 0;
  const pid_t pid = changesUser ? fork() : vfork();        // NOLINT(*fork): see Prepared
  if (pid == 0) runChild(plan, prepared, hostFd, errors);  // NOLINT(*Vfork*)
  return pid < 0 ? -errno : pid;
}

// The keeper must outlive a kill of the host's group, so the root waits at a gate until the keeper has left.
// It leaves group and session in one step: a parent elsewhere in the session would pass for a shell, and let
// Ctrl-Z stop a group that nobody can continue.
pid_t forkInHostGroup(const Plan& plan, Prepared& prepared, int hostFd, const Pair& errors) {
  auto gate = os::openPipe();
  if (!gate) return -errno;
  const pid_t pid = fork();
  if (pid < 0) return -errno;
  char go = 0;
  if (pid == 0) {
    (*gate)[1].reset();
    if (read((*gate)[0].get(), &go, 1) != 1) _exit(127);
    runChild(plan, prepared, hostFd, errors);
  }
  if (os::leaveGroupToChildren() && write((*gate)[1].get(), &go, 1) == 1) return pid;
  const int error = errno;
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  return -error;
}

void arrangeStdio(const Plan& plan) {
  for (int fd = 0; plan.stdio[fd] != '\0'; fd++) {
    if (plan.stdio[fd] == 'm') {
      dup2(STDOUT_FILENO, fd);
    } else if (plan.stdio[fd] != '1') {
      close(fd);
    } else if (fd <= STDERR_FILENO) {
      // Node makes its own stdio non-blocking, which few programs expect of theirs.
      const int flags = fcntl(fd, F_GETFL);
      if (flags >= 0 && (flags & O_NONBLOCK) != 0) fcntl(fd, F_SETFL, flags & ~O_NONBLOCK);
    }
  }
}

}  // namespace

void closeFrom(int first) {
  if (os::closeRange(first)) return;
  if (const auto open = listNumbers("/dev/fd")) {
    for (const int fd : *open) {
      if (fd >= first) close(fd);
    }
    return;
  }
  const long end = std::min(sysconf(_SC_OPEN_MAX), 1L << 20);
  for (int fd = first; fd < end; fd++) close(fd);
}

std::vector<Descriptor> ownFrom(int first) {
  const auto open = listNumbers("/dev/fd");
  if (!open) closeFrom(first);
  std::vector<Descriptor> owned;
  for (const int fd : open.value_or(std::vector<int>{})) {
    // The listing's own descriptor is in it, and is closed by now.
    if (fd >= first && fcntl(fd, F_GETFD) >= 0) owned.emplace_back(fd);
  }
  return owned;
}

pid_t launchRoot(const Plan& plan, const Channel& host) {
  arrangeStdio(plan);
  Prepared prepared = prepare(plan);
  auto errors = os::openPipe();
  if (!errors) return -errno;
  const pid_t pid = plan.terminal ? forkInHostGroup(plan, prepared, host.fd(), *errors)
                                  : forkInNewSession(plan, prepared, host.fd(), *errors);
  if (pid < 0) return pid;
  // A successful exec closes the child's end, so the read finds nothing.
  (*errors)[1].reset();
  int error = 0;
  if (read((*errors)[0].get(), &error, sizeof error) != sizeof error) return pid;
  waitpid(pid, nullptr, 0);
  return -error;
}

}  // namespace job
