#pragma once

#include <string>

#include "../common/job.h"
#include "descriptors.h"

namespace sij {

struct Start {
  std::wstring program;
  std::wstring command_line;
  // Entries that each end in NUL. Empty: the host's.
  std::wstring environment;
  // Empty: the host's.
  std::wstring cwd;
  DWORD flags = 0;
  bool hide = true;
};

// With a job, the kernel makes the process a member as it creates it: there is no moment at which it exists
// outside, and one that cannot be a member is not created. It inherits `stdio` and no other handle.
Process StartProcess(Start start, const Stdio& stdio, const Job* job);

// The creation flags that decide which console a job's root is on, and whether Ctrl-C there reaches it.
DWORD ConsoleFlags(const Stdio& stdio, bool terminal, bool hide);

}  // namespace sij
