// For a private pid namespace only. Keeps starting short-lived processes that take the lowest free pids, so
// that a dead process's pid is another's at once. At the end of its stdin it prints how many it started, and
// how many of them got a signal.
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kAtOnce = 8, kLifeMicros = 5000 };

static void stand(void) {
  usleep(kLifeMicros);
  sigset_t pending;
  sigpending(&pending);
  for (int number = 1; number < 32; number++) {
    if (sigismember(&pending, number)) _exit(1);
  }
  _exit(0);
}

int main(void) {
  alarm(60);
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGALRM);
  sigprocmask(SIG_SETMASK, &blocked, NULL);
  const int lastPid = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);
  int started = 0;
  int signalled = 0;
  int status = 0;
  for (struct pollfd input = {STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 0) == 0; started++) {
    if (started >= kAtOnce && wait(&status) > 0) signalled += status != 0;
    if (pwrite(lastPid, "1", 1, 0) != 1) return 2;
    if (fork() == 0) stand();
  }
  while (wait(&status) > 0) signalled += status != 0;
  printf("{\"started\":%d,\"signalled\":%d}\n", started, signalled);
  return 0;
}
