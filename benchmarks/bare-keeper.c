// The least that a process between a host and its root can do: bare-keeper [PROGRAM ARG...], by default
// /bin/true. USR1 has it kill the root's group. TERM has it list the tree, as a stop request must, and pass
// that on. It reads no plan, proves nothing, tells nothing, and exits once it has no child.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kMostMembers = 16384, kBytesEach = 8 };

static void listTree(void) {
  static pid_t members[kMostMembers];
  static char text[kMostMembers * kBytesEach];
  int count = 0;
  members[count++] = getpid();
  for (int index = 0; index < count; index++) {
    char path[64];
    // NOLINTNEXTLINE(*UnsafeBufferHandling): no C library here has snprintf_s
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", members[index], members[index]);
    const int fd = open(path, O_RDONLY);
    if (fd < 0) continue;
    size_t size = 0;
    for (ssize_t got = 0; (got = read(fd, text + size, sizeof text - 1 - size)) > 0;) size += (size_t)got;
    close(fd);
    text[size] = '\0';
    for (char* at = text; *at != '\0' && count < kMostMembers; at++)
      members[count++] = (pid_t)strtol(at, &at, 10);
  }
}

int main(int argc, char** argv) {
  char* byDefault[] = {"/bin/true", NULL};
  char** command = argc > 1 ? argv + 1 : byDefault;
  sigset_t news;
  sigemptyset(&news);
  sigaddset(&news, SIGTERM);
  sigaddset(&news, SIGUSR1);
  sigaddset(&news, SIGCHLD);
  if (sigprocmask(SIG_BLOCK, &news, NULL) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return 2;
  // NOLINTBEGIN(*fork*): the keeper starts its root the same way
  const pid_t root = vfork();
  if (root == 0) {
    sigprocmask(SIG_UNBLOCK, &news, NULL);
    setpgid(0, 0);
    execv(command[0], command);
    _exit(127);
  }
  // NOLINTEND(*fork*)
  if (root < 0) return 2;
  for (int fd = 0; fd <= STDERR_FILENO; fd++) close(fd);

  const int came = sigwaitinfo(&news, NULL);
  if (came == SIGTERM) listTree();
  if (came != SIGCHLD) killpg(root, came == SIGTERM ? SIGTERM : SIGKILL);
  while (wait(NULL) > 0) {
  }
  return 0;
}
