// The addon on Windows; lib/addon/windows-addon.ts describes what it exports. It has no process-wide state.
#include <algorithm>

#include "../../common/inspect_bindings.h"
#include "../common/host.h"
#include "../common/pseudo_console.h"
#include "support.h"

// After windows.h, which it does not include.
#include <tlhelp32.h>

namespace job {
namespace {

// libuv's name and number. The numbers are fixed on Windows, and not every runtime exports the translation.
struct Errno {
  const char* code;
  int number;
  int win32Errors[7];
};

constexpr Errno kUnknown{"UNKNOWN", -4094, {}};
constexpr Errno kErrnos[] = {
    {"ENOENT",
     -4058,
     {ERROR_FILE_NOT_FOUND, ERROR_PATH_NOT_FOUND, ERROR_DIRECTORY, ERROR_INVALID_NAME, ERROR_INVALID_DRIVE,
      ERROR_BAD_PATHNAME, ERROR_MOD_NOT_FOUND}},
    {"EPERM", -4048, {ERROR_ACCESS_DENIED, ERROR_PRIVILEGE_NOT_HELD}},
    {"EACCES", -4092, {ERROR_ELEVATION_REQUIRED, ERROR_CANT_ACCESS_FILE}},
    {"EFTYPE", -4028, {ERROR_BAD_EXE_FORMAT, ERROR_EXE_MACHINE_TYPE_MISMATCH}},
    {"ENAMETOOLONG", -4064, {ERROR_FILENAME_EXCED_RANGE}},
    {"ENOMEM", -4057, {ERROR_NOT_ENOUGH_MEMORY, ERROR_OUTOFMEMORY, ERROR_COMMITMENT_LIMIT}},
    {"EAGAIN", -4088, {ERROR_NOT_ENOUGH_QUOTA, ERROR_NO_SYSTEM_RESOURCES}},
    {"EBUSY", -4082, {ERROR_SHARING_VIOLATION, ERROR_PIPE_BUSY}},
    {"EMFILE", -4066, {ERROR_TOO_MANY_OPEN_FILES}},
    {"EBADF", -4083, {ERROR_INVALID_HANDLE}},
    {"EINVAL", -4071, {ERROR_INVALID_PARAMETER}},
    {"ENOTSUP", -4049, {ERROR_NOT_SUPPORTED}},
    {"ESRCH", -4040, {ERROR_NOT_FOUND}},
    {"ETIMEDOUT", -4039, {ERROR_TIMEOUT}},
    {"ENOSPC", -4055, {ERROR_DISK_FULL, ERROR_HANDLE_DISK_FULL}},
    {"EPIPE", -4047, {ERROR_BROKEN_PIPE, ERROR_NO_DATA}},
};

const Errno& translate(int win32Error) {
  for (const Errno& row : kErrnos) {
    if (win32Error != 0 && std::count(row.win32Errors, std::end(row.win32Errors), win32Error) > 0) return row;
  }
  return kUnknown;
}

Result<std::vector<ProcessInfo>> processTable() {
  Handle snapshot;
  if (auto error = snapshot.take(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0), "CreateToolhelp32Snapshot"))
    return error;
  std::vector<ProcessInfo> table;
  PROCESSENTRY32W entry{};
  entry.dwSize = sizeof entry;
  for (BOOL more = Process32FirstW(snapshot.get(), &entry); more;
       more = Process32NextW(snapshot.get(), &entry)) {
    const Process process = Process::open(entry.th32ProcessID);
    if (process.hasExited()) continue;
    ProcessInfo& row = table.emplace_back(process.describe());
    // The snapshot has these even for a process that cannot be opened.
    row.ppid = static_cast<int>(entry.th32ParentProcessID);
    row.name = toUtf8(entry.szExeFile);
    row.threads = static_cast<int>(entry.cntThreads);
  }
  return table;
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports.Set("JobLink", defineJobLink(env));
  exportFunction(exports, "processTable", processTable);
  exports.Set("hasPseudoConsole", PseudoConsole::available());
  exports.Set("sharesDescriptors", HostDescriptors().available());
  exportJobObjectBindings(exports);
  exportInspectBindings(exports);
  exportDurableBindings(exports);
  exportFunction(exports, "errnoOf", [](int win32Error) { return translate(win32Error).number; });
  return exports;
}

}  // namespace

Napi::Error toJsError(Napi::Env env, OsError error) {
  const Errno& translated = translate(error.code);
  Napi::Error made = Napi::Error::New(env, std::string(error.call) + ' ' + translated.code);
  made.Set("code", translated.code);
  made.Set("errno", Napi::Number::New(env, translated.number));
  made.Set("win32Error", Napi::Number::New(env, error.code));
  return made;
}

NODE_API_MODULE(spawn_in_job, initialize)

}  // namespace job
