// Does its arguments, in order, and exits with 0: errand STEP...
// Every process holds the FIFO in SHAPES_WITNESS open, as a shape does, and ends by itself within a minute.
//
//   daemon     leaves an orphan in a session of its own, with none of the job's pipes
//   print N    prints N numbered lines; `warn N` does so on stderr
//   helper N   leaves a child that prints N lines once the root has exited
//   copy FD    copies descriptor 0 to stdout, or any other to itself, until its end
//   serve      leaves a child that listens on a loopback port, and prints that in colour
//   flush N    prints "ready", and at TERM has a child, which TERM would kill, print N lines
//   hog, burn  takes 4 MiB and stays; computes without end
//   stay       prints "ready", and stays
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kLifeSeconds = 60, kWitnessFd = 20, kHogBytes = 4 << 20 };

static void require(int holds) {
  if (!holds) _exit(3);
}

static void stay(void) {
  for (;;) pause();
}

// Each side gets its end of a socket pair in `link`, by which it sees the other close it or go.
static int isChild(int* link) {
  int ends[2];
  require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  const pid_t pid = fork();
  require(pid >= 0);
  alarm(kLifeSeconds);
  *link = ends[pid == 0];
  close(ends[pid != 0]);
  return pid == 0;
}

static void awaitClose(int link) {
  char byte = 0;
  require(read(link, &byte, 1) == 0);
}

static void print(FILE* stream, int lines) {
  for (int line = 0; line < lines; line++) fprintf(stream, "%06d \xc3\xa9\n", line);
  require(fflush(stream) == 0);
}

static void leaveDaemon(void) {
  int link = 0;
  if (isChild(&link)) {
    require(setsid() > 0);
    if (fork() != 0) _exit(0);
    alarm(kLifeSeconds);
    for (int fd = 0; fd < kWitnessFd; fd++) close(fd);
    stay();
  }
  awaitClose(link);
  wait(NULL);
}

static int leaveHelper(int lines) {
  int link = 0;
  if (!isChild(&link)) return link;
  awaitClose(link);
  print(stdout, lines);
  _exit(0);
}

static void copy(int fd) {
  static char bytes[1 << 16];
  FILE* to = fd == STDIN_FILENO ? stdout : fdopen(fd, "w");
  for (ssize_t size; (size = read(fd, bytes, sizeof bytes)) > 0;)
    require(fwrite(bytes, size, 1, to) == 1 && fflush(to) == 0);
}

static void serve(void) {
  int link = 0;
  if (!isChild(&link)) return;
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  require(setsid() > 0 && bind(server, (struct sockaddr*)&address, size) == 0 && listen(server, 1) == 0);
  require(getsockname(server, (struct sockaddr*)&address, &size) == 0);
  dprintf(STDOUT_FILENO, "pid %d on \033[1m%d\033[0m.\n", (int)getpid(), ntohs(address.sin_port));
  stay();
}

static void flushAtTerm(int lines) {
  const int link = leaveHelper(lines);
  sigset_t term;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  sigprocmask(SIG_BLOCK, &term, NULL);
  dprintf(STDOUT_FILENO, "ready\n");
  require(sigwaitinfo(&term, NULL) == SIGTERM);
  shutdown(link, SHUT_WR);
  awaitClose(link);
}

static void hog(void) {
  volatile char* memory = malloc(kHogBytes);
  for (int at = 0; at < kHogBytes; at += 4096) memory[at] = 1;
  stay();
}

int main(int argc, char** argv) {
  alarm(kLifeSeconds);
  const char* witness = getenv("SHAPES_WITNESS");
  require(witness == NULL || dup2(open(witness, O_WRONLY), kWitnessFd) == kWitnessFd);
  for (int at = 1; at < argc; at++) {
    const char* step = argv[at];
    const int number = at + 1 < argc ? atoi(argv[at + 1]) : 0;
    if (strcmp(step, "daemon") == 0) leaveDaemon();
    if (strcmp(step, "print") == 0) print(stdout, number);
    if (strcmp(step, "warn") == 0) print(stderr, number);
    if (strcmp(step, "helper") == 0) leaveHelper(number);
    if (strcmp(step, "copy") == 0) copy(number);
    if (strcmp(step, "serve") == 0) serve();
    if (strcmp(step, "flush") == 0) flushAtTerm(number);
    if (strcmp(step, "hog") == 0) hog();
    while (strcmp(step, "burn") == 0) continue;
    if (strcmp(step, "stay") == 0 && dprintf(STDOUT_FILENO, "ready\n") > 0) stay();
  }
  return 0;
}
