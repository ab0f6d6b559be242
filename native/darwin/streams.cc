#include "../posix/streams.h"

namespace job::os {

bool canSeeStreams() { return false; }

StreamId ownStream(int /*fd*/) { return 0; }

StreamId stdoutOf(pid_t /*pid*/) { return 0; }

std::optional<InputPipe> stdinOf(pid_t /*pid*/) { return std::nullopt; }

}  // namespace job::os
