// The pipes and sockets behind descriptors. The build links linux/ or darwin/ behind this header.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace job::os {

// Names a pipe or a socket among all that are open. 0 is any other kind of file, or none.
using StreamId = uint64_t;

struct InputPipe {
  StreamId id = 0;
  bool hasWriters = true;
  bool hasData = false;
};

// Whether a session leader's exit waits until its terminal's output has been read, even after KILL.
bool exitAwaitsTerminal();

// Whether the two calls for other processes work here.
bool canSeeStreams();
StreamId ownStream(int fd);
StreamId stdoutOf(pid_t pid);
// Nothing if its stdin is no pipe, or the caller may not see it.
std::optional<InputPipe> stdinOf(pid_t pid);

}  // namespace job::os
