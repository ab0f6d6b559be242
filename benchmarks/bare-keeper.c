// The least that a process between a host and its root can do: bare-keeper [PROGRAM ARG...], by default
// /bin/true. It starts the root, passes TERM on to the root's group, or KILL for USR1, and exits once it has
// no child.
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t root;

static void pass_on(int number) { killpg(root, number == SIGUSR1 ? SIGKILL : number); }

int main(int argc, char** argv) {
  char* by_default[] = {"/bin/true", NULL};
  char** command = argc > 1 ? argv + 1 : by_default;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t orders;
  sigemptyset(&orders);
  sigaddset(&orders, SIGTERM);
  sigaddset(&orders, SIGUSR1);
  sigprocmask(SIG_BLOCK, &orders, NULL);
  const pid_t pid = vfork();  // NOLINT(*fork): the fastest way is the point
  if (pid == 0) {
    sigprocmask(SIG_UNBLOCK, &orders, NULL);  // NOLINT(*Vfork*)
    setpgid(0, 0);
    execv(command[0], command);
    _exit(127);
  }
  if (pid < 0) return 1;
  root = pid;
  for (int fd = 0; fd <= STDERR_FILENO; fd++) close(fd);
  signal(SIGTERM, pass_on);
  signal(SIGUSR1, pass_on);
  sigprocmask(SIG_UNBLOCK, &orders, NULL);
  while (wait(NULL) > 0) {
  }
  _exit(0);
}
