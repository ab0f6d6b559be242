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

std::optional<socket_fdinfo> socketAt(pid_t pid, int fd) {
  socket_fdinfo found{};
  if (proc_pidfdinfo(pid, fd, PROC_PIDFDSOCKETINFO, &found, sizeof found) != sizeof found)
    return std::nullopt;
  return found;
}

StreamEnd streamAt(pid_t pid, int fd) {
  // PIPE_BUF: a write of up to this much waits until all of it fits.
  constexpr int kAtomicBytes = 512;
  // The size is what the pipe holds, and the block size what it can.
  if (const auto pipe = pipeAt(pid, fd))
    return {pipe->pipe_handle, pipe->pipe_stat.vst_blksize - pipe->pipe_stat.vst_size < kAtomicBytes};
  const auto socket = socketAt(pid, fd);
  if (!socket) return {};
  // As the kernel's `sbspace`. A local socket's limits shrink by what its peer has not read, even below 0.
  const sockbuf_info& sending = socket->psi.soi_snd;
  const int room = std::min(static_cast<int>(sending.sbi_hiwat - sending.sbi_cc),
                            static_cast<int>(sending.sbi_mbmax - sending.sbi_mbcnt));
  return {socket->psi.soi_so, room < static_cast<int>(sending.sbi_lowat)};
}

}  // namespace

bool exitAwaitsTerminal() { return true; }

// A sandbox can deny the call.
bool canSeeStreams() {
  const auto pipe = openPipe();
  return pipe && ownStream((*pipe)[0].get()) != 0;
}

StreamId ownStream(int fd) { return streamAt(getpid(), fd).id; }

StreamId streamOf(pid_t pid, int fd) { return streamAt(pid, fd).id; }

// The reading end of a pipe has an id of its own, which is nobody's `writingEnd`.
std::vector<StreamId> outputsOf(pid_t pid) {
  std::vector<StreamId> ids;
  for (int fd = STDOUT_FILENO; fd < kOutputsEnd; fd++) {
    if (const StreamId id = streamOf(pid, fd)) ids.push_back(id);
  }
  return ids;
}

Written writtenBy(pid_t /*pid*/) { return {}; }

std::optional<InputPipe> stdinOf(pid_t pid) {
  // PIPE_EOF, which the SDK leaves out: the other end has been closed.
  constexpr int kPeerClosed = 0x80;
  if (const auto pipe = pipeAt(pid, STDIN_FILENO)) {
    return InputPipe{pipe->pipe_handle, (pipe->pipe_status & kPeerClosed) == 0, pipe->pipe_stat.vst_size > 0,
                     false, pipe->pipe_peerhandle};
  }
  const auto socket = socketAt(pid, STDIN_FILENO);
  if (!socket || socket->psi.soi_kind != SOCKINFO_UN) return std::nullopt;
  const auto& its = socket->psi;
  return InputPipe{its.soi_so, (its.soi_state & SOI_S_CANTRCVMORE) == 0, its.soi_rcv.sbi_cc > 0, true,
                   its.soi_proto.pri_un.unsi_conn_so};
}

// The system does not say what a process sleeps in, so one whose output is full is taken to wait for room.
bool isWaitingToWrite(pid_t pid) {
  return streamAt(pid, STDOUT_FILENO).isFull || streamAt(pid, STDERR_FILENO).isFull;
}

}  // namespace job::os
