// Lines of processes that never pause: each starts the next and exits. runner LINES group|session
// The root exits at once. The lines stay in its group, or each step takes a session of its own.
// All hold SHAPES_WITNESS open, ignore TERM, and stop after a number of steps, so pids cannot run out.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kStepsInAll = 12000 };

static void run(int steps, int scatter) {
  for (; steps > 0; steps--) {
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
    if (read(gate[0], &byte, 1) == 0) run(kStepsInAll / lines, strcmp(argv[2], "session") == 0);
    _exit(3);
  }
  return 0;
}
