// Runs a command in a sandbox that refuses some system calls: refuse ENOSYS|EPERM CALL[,CALL...] COMMAND...
// The calls are pidfd_open, pidfd_send_signal, close_range and subreaper.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// Only when its first argument is `first`, unless that is -1. Then sees that the call does fail.
static int refuse(unsigned call, int first, int error) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first, 0, first == -1 ? 0 : 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0 && syscall(call, first, 0, 0, 0) == -1 &&
         errno == error;
}

int main(int argc, char** argv) {
  if (argc < 4 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return 2;
  const int error = strcmp(argv[1], "ENOSYS") == 0 ? ENOSYS : EPERM;
  for (const char* name = strtok(argv[2], ","); name != NULL; name = strtok(NULL, ",")) {
    // Older C libraries have no names for these numbers, which x64 and arm64 share.
    const int refused = strcmp(name, "pidfd_send_signal") == 0 ? refuse(424, -1, error)
                        : strcmp(name, "pidfd_open") == 0      ? refuse(434, -1, error)
                        : strcmp(name, "close_range") == 0     ? refuse(436, -1, error)
                        : strcmp(name, "subreaper") == 0 ? refuse(SYS_prctl, PR_SET_CHILD_SUBREAPER, error)
                                                         : 0;
    if (!refused) return 2;
  }
  execvp(argv[3], argv + 3);
  return 127;
}
