// xnu COMMAND...              runs the command, and keeps the records of all that it starts.
// xnu --with TRAIT COMMAND... runs a command inside that one on a changed system, as sandbox-exec does.
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <map>

#include "../../../native/linux/proc_file.h"
#include "../../../native/posix/directory.h"
#include "records.h"

namespace xnu {
namespace {

const int kPost = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

// The fork is reported for the parent and for the child, in either order. Neither has run on since.
void noteBirth(pid_t pid) {
  static uint64_t lastId = 0;
  const auto info = readStat(job::os::folderOf(pid));
  Record& child = recordOf(pid);
  if (!info || child.born == info->startTime + 1 || statusOf(pid, "Tgid") != static_cast<uint64_t>(pid))
    return;
  const Record& parent = recordOf(info->ppid);
  child.id = ++lastId;
  child.parentId = parent.id;
  child.responsibleId = info->ppid == 0 ? child.id : parent.responsibleId;
  child.sandbox = parent.sandbox;
  child.traits = parent.traits;
  child.stopped = false;
  for (auto& watcher : child.watchers) watcher = 0;
  child.born = info->startTime + 1;
  for (const pid_t watcher : parent.watchers) {
    if (watcher == 0) break;
    const sockaddr_un queue = queueOf(watcher);
    sendto(kPost, &info->ppid, sizeof info->ppid, 0, reinterpret_cast<const sockaddr*>(&queue), sizeof queue);
  }
}

// An exec makes XNU insert the process anew under its present parent, which for an orphan is launchd.
void noteExec(pid_t pid) {
  if (const auto process = find(pid)) process->record->parentId = recordOf(process->ppid).id;
}

void resume(pid_t task, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK) {
    unsigned long child = 0;
    if (ptrace(PTRACE_GETEVENTMSG, task, 0L, &child) == 0) noteBirth(static_cast<pid_t>(child));
  }
  if (event == PTRACE_EVENT_EXEC) noteExec(task);
  if (event == PTRACE_EVENT_STOP) noteBirth(task);
  const bool stops = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
  recordOf(task).stopped = stops;
  ptrace(stops ? PTRACE_LISTEN : PTRACE_CONT, task, 0L, event == 0 ? long{signal} : 0L);
}

int trace(char** command) {
  createRecords();
  for (const pid_t pid : job::listNumbers("/proc").value_or(std::vector<int>{})) noteBirth(pid);
  int gate[2];
  if (pipe(gate) != 0) return 70;
  const pid_t first = fork();
  if (first == 0) {
    char go = 0;
    close(gate[1]);
    // A session from outside the pid namespace has the id 0, which none has on macOS.
    setsid();
    if (read(gate[0], &go, 1) == 1 && close(gate[0]) == 0) execvp(command[0], command);
    _exit(127);
  }
  noteBirth(first);
  const long options =
      PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
  if (ptrace(PTRACE_SEIZE, first, 0L, options) != 0 || write(gate[1], "", 1) != 1) perror("xnu: ptrace");
  close(gate[1]);
  int status = 0;
  for (pid_t task = 0; (task = waitpid(-1, &status, __WALL)) > 0;) {
    if (WIFSTOPPED(status)) {
      resume(task, status);
    } else if (task == first) {
      break;
    }
  }
  unlink(nameFor(getpid()).c_str());
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int runWith(const std::string& trait, char** command) {
  const std::map<std::string, uint32_t> traits{{"sandbox", kSandboxed},
                                               {"sandbox-without-list", kSandboxed | kNoPidList},
                                               {"sandbox-without-rows", kSandboxed | kNoProcessRows},
                                               {"sandbox-without-descriptors", kSandboxed | kNoDescriptors},
                                               {"slow-keeper", kSlowKeeper},
                                               {"no-responsibility", kNoResponsibility},
                                               {"disclaim-ignored", kDisclaimIgnored}};
  Record& self = recordOf(getpid());
  self.traits |= traits.at(trait);
  if (has(kSandboxed)) self.sandbox = self.id;
  execvp(command[0], command);
  return 127;
}

}  // namespace
}  // namespace xnu

int main(int argc, char** argv) {
  if (argc > 3 && std::string(argv[1]) == "--with") return xnu::runWith(argv[2], argv + 3);
  return argc > 1 ? xnu::trace(argv + 1) : 2;
}
