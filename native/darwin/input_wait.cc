#include "../posix/input_wait.h"

namespace job::os {

// libproc tells that a thread sleeps, but neither in which call nor on which descriptor.
std::optional<bool> isWaitingToRead(pid_t /*pid*/, const InputFile& /*input*/) { return std::nullopt; }

}  // namespace job::os
