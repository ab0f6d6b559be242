// Work that is meant to outlive its host, inside a job of the drop-in. That job's keeper adopts it like any
// orphan, and must still tell it from a leak. So it is marked with something that forks, execs and new
// sessions keep and that has no effect: a soft RLIMIT_LOCKS, which Linux has not enforced since 2.4, one
// below that of the keeper outside. In gVisor it is RLIMIT_RSS. Other systems have no such mark.
#pragma once

#include <vector>

#include "../posix/os.h"

namespace job {

// From now on, marked processes and their descendants are no members of this keeper's job.
void spareOutliving();
// Lets the host of a durable job tell this keeper from one that would end that job: its RLIMIT_NPROC
// becomes 0. Call it after the root has started, when the keeper forks no more.
void showSparing();
bool sparesOutliving();
bool isSpared(pid_t pid);

// Marks or unmarks this keeper, `members`, and all that they start later. With no keeper outside, nobody
// would read the mark, and nothing is changed.
void markOutliving(bool outlives, const std::vector<ProcessInfo>& members);

}  // namespace job
