#include "../posix/kinship.h"

namespace job::os {

uint64_t uniqueIdOf(pid_t /*pid*/) { return 0; }

Descriptor openForkWatch() { return {}; }

void watchForks(int /*watch*/, pid_t /*pid*/) {}

bool takeForks(int /*watch*/) { return false; }

void takeResponsibility(char* const* /*argv*/) {}

bool isResponsibleFor(pid_t /*pid*/) { return false; }

}  // namespace job::os
