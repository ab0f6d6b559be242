#include "start.h"

#include <winternl.h>

#include <utility>

#include "pseudo_console.h"

namespace job {
namespace {

void deleteAttributes(LPPROC_THREAD_ATTRIBUTE_LIST list) { DeleteProcThreadAttributeList(list); }

// `value` must outlive the list.
OsError setAttribute(LPPROC_THREAD_ATTRIBUTE_LIST list, DWORD_PTR name, void* value, size_t bytes) {
  return check(UpdateProcThreadAttribute(list, 0, name, value, bytes, nullptr, nullptr),
               "UpdateProcThreadAttribute");
}

// No call tells this: it is the first bit of the process's ConsoleFlags.
bool ignoresCtrlC() {
  const auto* parameters = NtCurrentTeb()->ProcessEnvironmentBlock->ProcessParameters;
  return (reinterpret_cast<ULONG_PTR>(parameters->Reserved2[1]) & 1) != 0;
}

BOOL WINAPI swallowCtrlC(DWORD event) { return event == CTRL_C_EVENT; }

// The host stays deaf to Ctrl-C either way, but a child inherits the flag and not the handler.
void ignoreCtrlC(bool byFlag) {
  SetConsoleCtrlHandler(byFlag ? nullptr : swallowCtrlC, TRUE);
  SetConsoleCtrlHandler(byFlag ? swallowCtrlC : nullptr, FALSE);
}

// A working directory is limited to MAX_PATH even where files are not.
void shorten(std::wstring& cwd) {
  if (cwd.size() < MAX_PATH) return;
  const DWORD size = GetShortPathNameW(cwd.c_str(), cwd.data(), static_cast<DWORD>(cwd.size()));
  if (size > 0 && size < cwd.size()) cwd.resize(size);
}

OsError create(Start start, const Stdio& stdio, Process& process, Handle& thread) {
  constexpr DWORD kAttributeCount = 3;
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, kAttributeCount, 0, &size);
  std::vector<BYTE> storage(size);
  auto* list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  if (!InitializeProcThreadAttributeList(list, kAttributeCount, 0, &size))
    return check(false, "InitializeProcThreadAttributeList");
  std::vector<HANDLE> inherited = stdio.handles();
  const Owned<LPPROC_THREAD_ATTRIBUTE_LIST, deleteAttributes> attributes(list);
  OsError error;
  if (!inherited.empty())
    error = setAttribute(list, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, static_cast<void*>(inherited.data()),
                         inherited.size() * sizeof(HANDLE));
  if (!error && start.console)
    error = setAttribute(list, PseudoConsole::kAttribute, start.console, sizeof start.console);
  if (!error && start.job)
    error =
        setAttribute(list, PROC_THREAD_ATTRIBUTE_JOB_LIST, static_cast<void*>(&start.job), sizeof start.job);
  if (error) return error;

  std::vector<BYTE> descriptors = stdio.crtBlock();
  STARTUPINFOEXW extended{};
  extended.lpAttributeList = list;
  STARTUPINFOW& startup = extended.StartupInfo;
  startup.cb = sizeof extended;
  startup.dwFlags = STARTF_USESTDHANDLES | STARTF_USESHOWWINDOW;
  startup.wShowWindow = start.hide ? SW_HIDE : SW_SHOWDEFAULT;
  // Null handles become a pseudo console's. Without STARTF_USESTDHANDLES the host's redirected ones would.
  if (!inherited.empty()) {
    startup.cbReserved2 = static_cast<WORD>(descriptors.size());
    startup.lpReserved2 = descriptors.data();
    startup.hStdInput = stdio.at(0);
    startup.hStdOutput = stdio.at(1);
    startup.hStdError = stdio.at(2);
  }

  shorten(start.cwd);
  const bool lendsFlag = start.heedsCtrlC && ignoresCtrlC();
  if (lendsFlag) ignoreCtrlC(false);
  PROCESS_INFORMATION started{};
  error = check(
      CreateProcessW(start.program.c_str(), start.commandLine.data(), nullptr, nullptr, !inherited.empty(),
                     start.flags | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                     start.environment.empty() ? nullptr : start.environment.data(),
                     start.cwd.empty() ? nullptr : start.cwd.c_str(), &startup, &started),
      "CreateProcessW");
  if (lendsFlag) ignoreCtrlC(true);
  thread.reset(started.hThread);
  process = {started.dwProcessId, Handle(started.hProcess)};
  return error;
}

// Windows puts a packaged (MSIX) program in its package's own job, which fails if that job has processes
// and the new one is in ours already. The other way round, our empty job nests in the package's.
OsError createThenAssign(Start start, const Stdio& stdio, Process& process) {
  HANDLE job = std::exchange(start.job, nullptr);
  start.flags |= CREATE_SUSPENDED;
  Handle thread;
  if (auto error = create(std::move(start), stdio, process, thread)) return error;
  OsError error = check(AssignProcessToJobObject(job, process.handle.get()), "AssignProcessToJobObject");
  if (!error) error = check(ResumeThread(thread.get()) != MAXDWORD, "ResumeThread");
  if (!error) return {};
  TerminateProcess(process.handle.get(), 1);
  process = {};
  return error;
}

}  // namespace

OsError startProcess(Start start, const Stdio& stdio, Process& process) {
  if (stdio.size() > Stdio::kMost) return {"CreateProcessW", ERROR_NOT_SUPPORTED};
  Handle thread;
  const OsError error = create(start, stdio, process, thread);
  // Which error a package causes is not documented. One that has another cause comes again.
  return error && start.job ? createThenAssign(std::move(start), stdio, process) : error;
}

DWORD consoleFlags(const Stdio& stdio, bool terminal, bool hide) {
  const bool wantsHosts = terminal || !hide || stdio.usesConsole();
  if (!wantsHosts || GetConsoleCP() == 0) return hide ? CREATE_NO_WINDOW : 0;
  // A new group ignores Ctrl-C, which is then the host's alone to act on, as it is on other systems.
  return terminal ? 0 : CREATE_NEW_PROCESS_GROUP;
}

}  // namespace job
