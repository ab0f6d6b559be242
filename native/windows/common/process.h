#pragma once

#include "../../common/process_info.h"
#include "handle.h"

namespace job {

// Windows counts time in units of 100 ns.
constexpr int64_t kTicksPerMicro = 10;

inline int64_t microsOf(FILETIME time) {
  return ((int64_t{time.dwHighDateTime} << 32) | time.dwLowDateTime) / kTicksPerMicro;
}

// A process to look at and wait for. While the handle is open, the pid cannot pass to another process.
struct Process {
  DWORD pid = 0;
  // None for a process that the caller may not open, such as another user's.
  Handle handle;

  static Process open(DWORD pid);

  bool hasExited() const { return handle && WaitForSingleObject(handle.get(), 0) == WAIT_OBJECT_0; }
  // As \Device\HarddiskVolume1\...: unlike the form with a drive letter, it can still be read while a process
  // exits. Empty until its program is loaded, and for one that cannot be opened.
  std::wstring imagePath() const;
  // `startTime` is in ms.
  ProcessInfo describe() const { return describe(imagePath()); }
  // For a caller that has judged it by `path`: a second reading can differ.
  ProcessInfo describe(const std::wstring& path) const;
};

// Windows starts one inside the job for each new console, and it ends soon after the console's last user.
bool isConsoleHost(const std::wstring& imagePath);

// Null if the module has none of that name.
template <typename Function>
Function* functionOf(HMODULE module, const char* name) noexcept {
  // By way of the one function type that compilers let stand for any other.
  return module ? reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(GetProcAddress(module, name)))
                : nullptr;
}

// For a library that few jobs need, and whose loading would cost every one. It stays loaded.
template <typename Function>
Function* systemFunction(const wchar_t* library, const char* name) {
  return functionOf<Function>(LoadLibraryExW(library, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32), name);
}

std::wstring systemDirectory();
std::string toUtf8(const wchar_t* text);
std::wstring toWide(std::string_view text);

}  // namespace job
