// libproc describes each end of a pipe or a socket pair. Of a named pipe it tells no more than of a file.
#include "../posix/streams.h"

#include <libproc.h>

#include <algorithm>

#include "../posix/os.h"

namespace job::os {
namespace {

struct StreamEnd {
  StreamId id = 0;
  bool isFull = false;
};

std::optional<pipe_info> pipeAt(pid_t pid, int fd) {
  pipe_fdinfo found{};
  if (proc_pidfdinfo(pid, fd, PROC_PIDFDPIPEINFO, &found, sizeof found) != sizeof found) return std::nullopt;
  return found.pipeinfo;
}

StreamEnd streamAt(pid_t pid, int fd) {
  // PIPE_BUF: a write of up to this much waits until all of it fits.
  constexpr int kAtomicBytes = 512;
  // The size is what the pipe holds, and the block size what it can.
  if (const auto pipe = pipeAt(pid, fd))
    return {pipe->pipe_handle, pipe->pipe_stat.vst_blksize - pipe->pipe_stat.vst_size < kAtomicBytes};
  socket_fdinfo socket{};
  if (proc_pidfdinfo(pid, fd, PROC_PIDFDSOCKETINFO, &socket, sizeof socket) != sizeof socket) return {};
  // As the kernel's `sbspace`. A local socket's limits shrink by what its peer has not read, even below 0.
  const sockbuf_info& sending = socket.psi.soi_snd;
  const int room = std::min(static_cast<int>(sending.sbi_hiwat - sending.sbi_cc),
                            static_cast<int>(sending.sbi_mbmax - sending.sbi_mbcnt));
  return {socket.psi.soi_so, room < static_cast<int>(sending.sbi_lowat)};
}

}  // namespace

bool exitAwaitsTerminal() { return true; }

// A sandbox can deny the call.
bool canSeeStreams() {
  const auto pipe = openPipe();
  return pipe && ownStream((*pipe)[0].get()) != 0;
}

StreamId ownStream(int fd) { return streamAt(getpid(), fd).id; }

StreamId stdoutOf(pid_t pid) { return streamAt(pid, STDOUT_FILENO).id; }

std::optional<InputPipe> stdinOf(pid_t pid) {
  // PIPE_EOF, which the SDK leaves out: the other end has been closed.
  constexpr int kPeerClosed = 0x80;
  const auto pipe = pipeAt(pid, STDIN_FILENO);
  if (!pipe) return std::nullopt;
  return InputPipe{pipe->pipe_handle, (pipe->pipe_status & kPeerClosed) == 0, pipe->pipe_stat.vst_size > 0};
}

// The system does not say what a process sleeps in, so one whose output is full is taken to wait for room.
bool isWaitingToWrite(pid_t pid) {
  return streamAt(pid, STDOUT_FILENO).isFull || streamAt(pid, STDERR_FILENO).isFull;
}

}  // namespace job::os
