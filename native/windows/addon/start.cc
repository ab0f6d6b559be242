#include "start.h"

namespace sij {
namespace {

class Attributes {
 public:
  explicit Attributes(DWORD count) {
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, count, 0, &size);
    storage_.resize(size);
    Check(InitializeProcThreadAttributeList(get(), count, 0, &size), "InitializeProcThreadAttributeList");
  }
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;
  ~Attributes() { DeleteProcThreadAttributeList(get()); }

  LPPROC_THREAD_ATTRIBUTE_LIST get() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage_.data());
  }

  // `handles` must outlive this list.
  void Set(DWORD_PTR attribute, std::vector<HANDLE>& handles) {
    Check(UpdateProcThreadAttribute(get(), 0, attribute, static_cast<void*>(handles.data()),
                                    handles.size() * sizeof(HANDLE), nullptr, nullptr),
          "UpdateProcThreadAttribute");
  }

 private:
  std::vector<BYTE> storage_;
};

// A working directory is limited to MAX_PATH even where files are not.
void Shorten(std::wstring& cwd) {
  if (cwd.size() < MAX_PATH) return;
  const DWORD size = GetShortPathNameW(cwd.c_str(), cwd.data(), static_cast<DWORD>(cwd.size()));
  if (size > 0 && size < cwd.size()) cwd.resize(size);
}

}  // namespace

Process StartProcess(Start start, const Stdio& stdio, const Job* job) {
  std::vector<HANDLE> inherited = stdio.Handles();
  std::vector<HANDLE> jobs{job ? job->get() : nullptr};
  Attributes attributes(2);
  attributes.Set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited);
  if (job) attributes.Set(PROC_THREAD_ATTRIBUTE_JOB_LIST, jobs);

  std::vector<BYTE> descriptors = stdio.CrtBlock();
  STARTUPINFOEXW extended{};
  extended.lpAttributeList = attributes.get();
  STARTUPINFOW& startup = extended.StartupInfo;
  startup.cb = sizeof extended;
  startup.dwFlags = STARTF_USESTDHANDLES | STARTF_USESHOWWINDOW;
  startup.wShowWindow = start.hide ? SW_HIDE : SW_SHOWDEFAULT;
  startup.cbReserved2 = static_cast<WORD>(descriptors.size());
  startup.lpReserved2 = descriptors.data();
  startup.hStdInput = stdio.at(0);
  startup.hStdOutput = stdio.at(1);
  startup.hStdError = stdio.at(2);

  Shorten(start.cwd);
  PROCESS_INFORMATION started{};
  Check(CreateProcessW(start.program.c_str(), start.command_line.data(), nullptr, nullptr, TRUE,
                       start.flags | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                       start.environment.empty() ? nullptr : start.environment.data(),
                       start.cwd.empty() ? nullptr : start.cwd.c_str(), &startup, &started),
        "CreateProcessW");
  const Handle thread(started.hThread);
  return {started.dwProcessId, Handle(started.hProcess)};
}

DWORD ConsoleFlags(const Stdio& stdio, bool terminal, bool hide) {
  const bool wants_hosts = terminal || !hide || stdio.UsesConsole();
  if (!wants_hosts || GetConsoleCP() == 0) return hide ? CREATE_NO_WINDOW : 0;
  // A new group ignores Ctrl-C, which is then the host's alone to act on, as it is on other systems.
  return terminal ? 0 : CREATE_NEW_PROCESS_GROUP;
}

}  // namespace sij
