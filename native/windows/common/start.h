#pragma once

#include "descriptors.h"
#include "process.h"

namespace job {

struct Start {
  std::wstring program;
  std::wstring commandLine;
  // Entries that each end in NUL. Empty: the host's.
  std::wstring environment;
  // Empty: the host's.
  std::wstring cwd;
  DWORD flags = 0;
  bool hide = true;
  // The process is a member before its first instruction, and one that cannot be a member never runs.
  HANDLE job = nullptr;
  // Even if the host ignores it, which a child would otherwise inherit.
  bool heedsCtrlC = false;
  // The pseudo console to attach it to.
  void* console = nullptr;
};

// The process inherits `stdio` and no other handle.
OsError startProcess(Start start, const Stdio& stdio, Process& process);

// The creation flags that decide which console a job's root is on, and whether Ctrl-C there reaches it.
DWORD consoleFlags(const Stdio& stdio, bool terminal, bool hide);

}  // namespace job
