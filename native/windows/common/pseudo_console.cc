#include "pseudo_console.h"

#include "process.h"

// After windows.h, which it does not include.
#include <winternl.h>

namespace job {
namespace {

// Looked up, so that the addon also loads where there is none.
template <typename Function>
Function* consoleFunction(const char* name) {
  return functionOf<Function>(GetModuleHandleW(L"kernel32.dll"), name);
}

COORD sizeOf(int columns, int rows) { return {static_cast<SHORT>(columns), static_cast<SHORT>(rows)}; }

OsError checkResult(HRESULT result, const char* call) {
  if (SUCCEEDED(result)) return {};
  return {call, result == E_NOTIMPL ? ERROR_NOT_SUPPORTED : static_cast<int>(HRESULT_CODE(result))};
}

// Such a handle stands for the console of whichever process uses it.
Handle openUnbound(const wchar_t* device) {
  UNICODE_STRING name{};
  RtlInitUnicodeString(&name, device);
  OBJECT_ATTRIBUTES attributes{};
  attributes.Length = sizeof attributes;
  attributes.ObjectName = &name;
  IO_STATUS_BLOCK status{};
  HANDLE handle = nullptr;
  // NOLINTNEXTLINE(misc-redundant-expression): both masks hold the same standard rights.
  NtOpenFile(&handle, FILE_GENERIC_READ | FILE_GENERIC_WRITE, &attributes, &status,
             FILE_SHARE_READ | FILE_SHARE_WRITE, FILE_SYNCHRONOUS_IO_NONALERT);
  return Handle(handle);
}

}  // namespace

bool PseudoConsole::available() { return consoleFunction<void()>("CreatePseudoConsole") != nullptr; }

// Windows opens the console for a process that is given no handles. Wine 10 leaves it with none.
Stdio PseudoConsole::stdioOfUser() {
  if (!functionOf<void()>(GetModuleHandleW(L"ntdll.dll"), "wine_get_version")) return Stdio(0);
  Stdio stdio(3);
  for (size_t fd = 0; fd < stdio.size(); fd++) {
    const Handle end = openUnbound(fd == 0 ? LR"(\Device\ConDrv\Input)" : LR"(\Device\ConDrv\Output)");
    if (stdio.setCopy(fd, GetCurrentProcess(), end.get())) return Stdio(0);
  }
  return stdio;
}

OsError PseudoConsole::open(int columns, int rows, const Stdio& stdio) {
  auto* create = consoleFunction<HRESULT WINAPI(COORD, HANDLE, HANDLE, DWORD, void**)>("CreatePseudoConsole");
  void* console = nullptr;
  const HRESULT result =
      create ? create(sizeOf(columns, rows), stdio.at(0), stdio.at(1), 0, &console) : E_NOTIMPL;
  if (SUCCEEDED(result)) console_.reset(console);
  return checkResult(result, "CreatePseudoConsole");
}

OsError PseudoConsole::resize(int columns, int rows) const {
  if (!console_) return {};
  auto* resize = consoleFunction<HRESULT WINAPI(void*, COORD)>("ResizePseudoConsole");
  return checkResult(resize(get(), sizeOf(columns, rows)), "ResizePseudoConsole");
}

// Before Windows 11 24H2 the call waits until the last output has been read, which is this thread's job. The
// other thread runs none of the addon's code, which may be unloaded meanwhile.
void PseudoConsole::closeInBackground(HANDLE console) {
  auto* close = consoleFunction<DWORD WINAPI(void*)>("ClosePseudoConsole");
  const Handle thread(CreateThread(nullptr, 0, close, console, 0, nullptr));
  if (!thread) close(console);
}

}  // namespace job
