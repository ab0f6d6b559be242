// Lines of processes that never pause: each starts the next and exits. runner LINES group|session
// The root exits at once. The lines stay in its group, or each step takes a session of its own.
// All hold SHAPES_WITNESS open, ignore TERM, and stop after ten seconds.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { kSeconds = 10, kUnreapedPerLine = 500 };

static void run(int scatter) {
  static pid_t trail[kUnreapedPerLine];
  const time_t end = time(NULL) + kSeconds;
  for (int step = 0; time(NULL) < end; step = (step + 1) % kUnreapedPerLine) {
    // A line waits only for a reaper that is far behind, so that pids cannot run out.
    while (trail[step] != 0 && kill(trail[step], 0) == 0 && time(NULL) < end) usleep(1000);
    trail[step] = getpid();
    if (scatter) setsid();
    if (fork() > 0) _exit(0);
  }
  // Only a line that nobody caught gets here.
  puts("finished");
  fflush(stdout);
  _exit(0);
}

int main(int argc, char** argv) {
  if (argc < 3 || open(getenv("SHAPES_WITNESS"), O_WRONLY) < 0) return 2;
  const int lines = (int)strtol(argv[1], NULL, 10);
  int gate[2];
  if (pipe(gate) != 0) return 3;
  signal(SIGTERM, SIG_IGN);
  for (int line = 0; line < lines; line++) {
    if (fork() != 0) continue;
    char byte = 0;
    close(gate[1]);
    if (read(gate[0], &byte, 1) == 0) run(strcmp(argv[2], "session") == 0);
    _exit(3);
  }
  return 0;
}
