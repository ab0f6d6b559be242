// Runs a host and answers for all that it starts: warden PATIENCE_MS none|process|group DELAY_US COMMAND...
// As a subreaper it inherits whatever outlives the host, so the kernel tells it when nothing is left.
// Unless told `none`, it kills the host, or the host's group, DELAY_US after the host writes to descriptor 3.
// It names and kills whatever is left PATIENCE_MS after the host's end, and then exits with 1.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kCueFd = 3, kSurvivors = 1, kBroken = 2, kHostFailed = 3 };

static volatile sig_atomic_t overdue;

static void onAlarm(int number) { overdue = number; }

static void killChildren(void) {
  char path[64];
  snprintf(path, sizeof path, "/proc/self/task/%d/children", (int)getpid());
  FILE* children = fopen(path, "r");
  if (children == NULL) exit(kBroken);
  for (int pid = 0; fscanf(children, "%d", &pid) == 1;) {
    char line[64] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE* stat = fopen(path, "r");
    if (stat != NULL && fgets(line, sizeof line, stat) != NULL) fprintf(stderr, "survivor: %s\n", line);
    if (stat != NULL) fclose(stat);
    kill(pid, SIGKILL);
  }
  fclose(children);
}

int main(int argc, char** argv) {
  int cue[2];
  if (argc < 5 || prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0 || pipe(cue) != 0) return kBroken;
  const pid_t host = fork();
  if (host < 0) return kBroken;
  if (host == 0) {
    // Out of the terminal's group, the host would miss Ctrl-C.
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    setpgid(0, 0);
    close(cue[0]);
    dup2(cue[1], kCueFd);
    execvp(argv[4], argv + 4);
    _exit(127);
  }
  close(cue[1]);

  const int kills = strcmp(argv[2], "none") != 0;
  char byte = 0;
  if (kills && read(cue[0], &byte, 1) == 1) {
    usleep(strtoul(argv[3], NULL, 10));
    kill(strcmp(argv[2], "group") == 0 ? -host : host, SIGKILL);
  }
  int status = 0;
  while (wait(&status) != host) continue;

  const long patienceMs = strtol(argv[1], NULL, 10);
  const struct sigaction interrupt = {.sa_handler = onAlarm};
  const struct itimerval clock = {{0, 10000}, {patienceMs / 1000, patienceMs % 1000 * 1000}};
  sigaction(SIGALRM, &interrupt, NULL);
  setitimer(ITIMER_REAL, &clock, NULL);
  int survivors = 0;
  for (siginfo_t info; waitid(P_ALL, 0, &info, WEXITED | WNOHANG) == 0; wait(NULL)) {
    survivors = overdue;
    if (survivors) killChildren();
  }
  if (survivors) return kSurvivors;
  return status == (kills ? SIGKILL : 0) ? 0 : kHostFailed;
}
