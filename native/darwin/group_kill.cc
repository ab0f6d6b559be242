#include "../posix/group_kill.h"

namespace job::os {

bool killGroupOfChild(pid_t /*parent*/, pid_t /*leader*/) { return false; }

}  // namespace job::os
