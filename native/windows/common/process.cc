#include "process.h"

#include <psapi.h>
#include <winternl.h>

namespace job {
namespace {

constexpr DWORD kLongestPath = 32768;

int parentOf(HANDLE process) {
  // PROCESS_BASIC_INFORMATION, whose last field Microsoft's header and MinGW's name differently.
  struct {
    ULONG_PTR others[5];
    ULONG_PTR parent;
  } basic{};
  static_assert(sizeof basic == sizeof(PROCESS_BASIC_INFORMATION));
  NtQueryInformationProcess(process, ProcessBasicInformation, &basic, sizeof basic, nullptr);
  return static_cast<int>(basic.parent);
}

}  // namespace

Process Process::open(DWORD pid) {
  // Wine answers fewer questions with the limited right, and Windows grants no more on an elevated process.
  HANDLE handle = OpenProcess(PROCESS_QUERY_INFORMATION | SYNCHRONIZE, FALSE, pid);
  if (!handle) handle = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, pid);
  return {pid, Handle(handle)};
}

std::wstring Process::imagePath() const {
  for (DWORD size : {DWORD{MAX_PATH}, kLongestPath}) {
    std::wstring path(size, L'\0');
    if (QueryFullProcessImageNameW(handle.get(), PROCESS_NAME_NATIVE, path.data(), &size))
      return path.substr(0, size);
    if (GetLastError() != ERROR_INSUFFICIENT_BUFFER) break;
  }
  return {};
}

ProcessInfo Process::describe(const std::wstring& path) const {
  ProcessInfo info;
  info.pid = static_cast<int>(pid);
  info.state = 'R';
  if (!handle) return info;
  info.ppid = parentOf(handle.get());
  info.name = toUtf8(path.c_str() + (path.find_last_of(L'\\') + 1));
  PROCESS_MEMORY_COUNTERS memory{};
  K32GetProcessMemoryInfo(handle.get(), &memory, sizeof memory);
  info.residentBytes = static_cast<int64_t>(memory.WorkingSetSize);
  info.peakResidentBytes = static_cast<int64_t>(memory.PeakWorkingSetSize);
  FILETIME start{}, end{}, kernel{}, user{};
  GetProcessTimes(handle.get(), &start, &end, &kernel, &user);
  info.startTime = microsOf(start) / 1000;
  info.cpuMicros = microsOf(kernel) + microsOf(user);
  return info;
}

bool isConsoleHost(const std::wstring& imagePath) {
  const std::wstring system = systemDirectory();
  const std::wstring tail = system.substr(system.find(L':') + 1) + L"\\conhost.exe";
  if (imagePath.size() < tail.size()) return false;
  const wchar_t* end = &imagePath[imagePath.size() - tail.size()];
  return CompareStringOrdinal(end, -1, tail.c_str(), -1, TRUE) == CSTR_EQUAL;
}

std::wstring systemDirectory() {
  std::wstring path(MAX_PATH, L'\0');
  path.resize(GetSystemDirectoryW(path.data(), MAX_PATH));
  return path;
}

std::wstring toWide(std::string_view text) {
  const auto length = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is passed too.
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), length, wide.data(), length));
  return wide;
}

std::string toUtf8(const wchar_t* text) {
  const int length = lstrlenW(text);
  std::string bytes(3 * static_cast<size_t>(length), '\0');
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text, length, bytes.data(), 3 * length, nullptr, nullptr));
  return bytes;
}

}  // namespace job
