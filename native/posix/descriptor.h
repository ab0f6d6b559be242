#pragma once

#include <unistd.h>

#include "../common/owned.h"

namespace job {

inline void closeFd(int fd) { close(fd); }
using Descriptor = Owned<int, closeFd, -1>;

}  // namespace job
