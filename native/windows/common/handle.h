#pragma once

#include "../../common/owned.h"

namespace job {

inline void closeHandle(HANDLE handle) { CloseHandle(handle); }
using Handle = Owned<HANDLE, closeHandle>;

// Handles have 32 significant bits on every system, so that is how they travel between processes.
inline HANDLE toHandle(long number) { return LongToHandle(number); }  // NOLINT(performance-no-int-to-ptr)

// How the C runtime passes descriptors in STARTUPINFO's lpReserved2: a count, a byte of flags for each, and
// then a handle for each, unaligned.
inline size_t crtHandleOffset(size_t count, size_t fd) { return sizeof(int) + count + fd * sizeof(HANDLE); }

}  // namespace job
