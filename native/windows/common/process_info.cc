#include "process_info.h"

#include <psapi.h>
#include <winternl.h>

namespace sij {
namespace {

constexpr DWORD kLongestPath = 32768;

// As \Device\HarddiskVolume1\...: unlike the form with a drive letter, it can still be read while a process
// exits.
std::wstring ImagePath(HANDLE process) {
  for (DWORD size : {DWORD{MAX_PATH}, kLongestPath}) {
    std::wstring path(size, L'\0');
    if (QueryFullProcessImageNameW(process, PROCESS_NAME_NATIVE, path.data(), &size))
      return path.substr(0, size);
    if (GetLastError() != ERROR_INSUFFICIENT_BUFFER) break;
  }
  return {};
}

double Milliseconds(FILETIME time) {
  return static_cast<double>((ULONGLONG{time.dwHighDateTime} << 32) | time.dwLowDateTime) / kTicksPerMs;
}

DWORD ParentId(HANDLE process) {
  // PROCESS_BASIC_INFORMATION, whose last field Microsoft's header and MinGW's name differently.
  struct {
    ULONG_PTR others[5];
    ULONG_PTR parent;
  } basic{};
  static_assert(sizeof basic == sizeof(PROCESS_BASIC_INFORMATION));
  NtQueryInformationProcess(process, ProcessBasicInformation, &basic, sizeof basic, nullptr);
  return static_cast<DWORD>(basic.parent);
}

}  // namespace

Process Process::Open(DWORD pid) {
  // Wine answers fewer questions with the limited right, and Windows grants no more on an elevated process.
  HANDLE handle = OpenProcess(PROCESS_QUERY_INFORMATION | SYNCHRONIZE, FALSE, pid);
  if (!handle) handle = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, pid);
  return {pid, Handle(handle)};
}

bool Process::HasExited() const { return handle && WaitForSingleObject(handle.get(), 0) == WAIT_OBJECT_0; }

bool Process::HasImage() const { return handle && !ImagePath(handle.get()).empty(); }

bool Process::IsConsoleHost() const {
  const std::wstring system = SystemDirectory();
  const std::wstring tail = system.substr(system.find(L':') + 1) + L"\\conhost.exe";
  const std::wstring path = handle ? ImagePath(handle.get()) : L"";
  return path.size() >= tail.size() &&
         CompareStringOrdinal(&path[path.size() - tail.size()], -1, tail.c_str(), -1, TRUE) == CSTR_EQUAL;
}

ProcessFacts Process::Describe() const {
  ProcessFacts facts;
  facts.pid = pid;
  if (!handle) return facts;
  facts.ppid = ParentId(handle.get());
  const std::wstring path = ImagePath(handle.get());
  facts.name = path.substr(path.find_last_of(L'\\') + 1);
  PROCESS_MEMORY_COUNTERS memory{};
  if (K32GetProcessMemoryInfo(handle.get(), &memory, sizeof memory)) {
    facts.resident_bytes = static_cast<double>(memory.WorkingSetSize);
    facts.peak_resident_bytes = static_cast<double>(memory.PeakWorkingSetSize);
  }
  FILETIME start, end, kernel, user;
  if (GetProcessTimes(handle.get(), &start, &end, &kernel, &user)) {
    facts.start_ms = Milliseconds(start);
    facts.cpu_ms = Milliseconds(kernel) + Milliseconds(user);
  }
  return facts;
}

std::wstring SystemDirectory() {
  std::wstring path(MAX_PATH, L'\0');
  path.resize(GetSystemDirectoryW(path.data(), MAX_PATH));
  return path;
}

}  // namespace sij
