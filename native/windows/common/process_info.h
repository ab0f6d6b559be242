#pragma once

#include <string>

#include "handle.h"

namespace sij {

struct ProcessFacts {
  DWORD pid = 0;
  DWORD ppid = 0;
  std::wstring name;
  double resident_bytes = 0;
  double peak_resident_bytes = 0;
  double cpu_ms = 0;
  double start_ms = 0;
};

// A process to look at and wait for. While the handle is open, the pid cannot pass to another process.
struct Process {
  DWORD pid = 0;
  // None for a process that the caller may not open, such as another user's.
  Handle handle;

  static Process Open(DWORD pid);

  bool HasExited() const;
  // False until its program is loaded, and for one that cannot be opened.
  bool HasImage() const;
  // Windows starts one inside the job for each new console, and it ends soon after the console's last user.
  bool IsConsoleHost() const;
  // What cannot be read stays zero or empty.
  ProcessFacts Describe() const;
};

// Windows counts time in units of 100 ns.
constexpr double kTicksPerMs = 10000;

std::wstring SystemDirectory();

}  // namespace sij
