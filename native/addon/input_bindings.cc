#include "../posix/input_wait.h"
#include "support.h"

namespace job {

void exportInputBindings(Napi::Object exports) {
  exportFunction(exports, "isWaitingToRead", [](pid_t pid, uint64_t device, uint64_t inode, bool isTerminal) {
    return os::isWaitingToRead(pid, {device, inode, isTerminal});
  });
}

}  // namespace job
