// The pipes and sockets behind descriptors. The build links linux/ or darwin/ behind this header.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace job::os {

// Names a pipe or a socket among all that are open. 0 is any other kind of file, or none.
using StreamId = uint64_t;

struct InputPipe {
  StreamId id = 0;
  bool hasWriters = true;
  bool hasData = false;
  bool isSocket = false;
  // What `streamOf` gives for a writer.
  StreamId writingEnd = 0;
  // A named pipe that holds data does not show whether it has writers.
  bool hidesWriters = false;
};

// Whether a session leader's exit waits until its terminal's output has been read, even after KILL.
bool exitAwaitsTerminal();

// Whether the calls for other processes work here.
bool canSeeStreams();
StreamId ownStream(int fd);
StreamId streamOf(pid_t pid, int fd);
// The streams that it can write to. A shell parks its output on descriptors from 10 on, so this looks at
// those below `kOutputsEnd`.
constexpr int kOutputsEnd = 32;
std::vector<StreamId> outputsOf(pid_t pid);
struct Written {
  int64_t bytes = 0;
  int64_t calls = 0;
};
// What it and its reaped children have written to any descriptor. Zeros where the system does not say.
Written writtenBy(pid_t pid);
// Nothing if its stdin is neither a pipe nor a local socket, or the caller may not see it.
std::optional<InputPipe> stdinOf(pid_t pid);

}  // namespace job::os
