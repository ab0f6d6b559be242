#include "helpers.h"

#include <cmath>

#include "start.h"

namespace sij {
namespace {

// A first start can be slow while a virus scanner reads the file.
constexpr DWORD kCarrierStartMs = 20000;
constexpr DWORD kDismissMs = 250;

// Awaited, or a job around the host could find the helper among its leftovers.
void EndHelper(const Handle& process) {
  if (process && TerminateProcess(process.get(), 0)) WaitForSingleObject(process.get(), kDismissMs);
}

long CopyInto(const Process& process, HANDLE handle) {
  HANDLE theirs = nullptr;
  Check(DuplicateHandle(GetCurrentProcess(), handle, process.handle.get(), &theirs, 0, FALSE,
                        DUPLICATE_SAME_ACCESS),
        "DuplicateHandle");
  return HandleToLong(theirs);
}

}  // namespace

Keeper::Keeper(const std::wstring& path) {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  Check(CreatePipe(&reading, &writing, nullptr, 0), "CreatePipe");
  orders_ = Handle(writing);
  Stdio stdio;
  stdio.Add(Handle(reading));
  Check(SetHandleInformation(reading, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT), "SetHandleInformation");
  // It has no console whose closing would end it, and holds no directory that somebody may want to remove.
  process_ = StartProcess({path, L"job-keeper", L"", SystemDirectory(), DETACHED_PROCESS}, stdio, nullptr);
}

void Keeper::Entrust(const Job& job, const Process& root, Plan plan) const {
  Send(orders_.get(), {CopyInto(process_, job.get()), CopyInto(process_, root.handle.get()),
                       std::llround(std::ceil(plan.deadline_ms)), static_cast<long long>(plan.leftovers)});
}

void Keeper::Dismiss() const { EndHelper(process_.handle); }

void Carrier::Meet(DWORD pid) {
  // The runtime holds its child's handle at least until the event loop turns, so the pid is still the
  // carrier's.
  process_ = Handle::From(OpenProcess(PROCESS_DUP_HANDLE | PROCESS_TERMINATE | SYNCHRONIZE, FALSE, pid),
                          "OpenProcess");
  const Handle event = Handle::From(CreateEventW(nullptr, TRUE, FALSE, nullptr), "CreateEventW");
  HANDLE pipe = pipe_.handle.get();
  OVERLAPPED request{};
  request.hEvent = event.get();
  const BOOL connected = ConnectNamedPipe(pipe, &request);
  if (GetLastError() != ERROR_PIPE_CONNECTED) Finish(connected, request, "ConnectNamedPipe");
  ULONG client = 0;
  Check(GetNamedPipeClientProcessId(pipe, &client), "GetNamedPipeClientProcessId");
  if (client != pid) throw OsError("ConnectNamedPipe", ERROR_ACCESS_DENIED);

  std::string line(kPipeBytes, '\0');
  const DWORD size = Finish(ReadFile(pipe, line.data(), kPipeBytes, nullptr, &request), request, "ReadFile");
  offer_ = Parse(line.substr(0, size));
}

DWORD Carrier::Finish(BOOL done, OVERLAPPED& request, const char* call) const {
  if (!done && GetLastError() != ERROR_IO_PENDING) throw OsError(call);
  const HANDLE ends[] = {request.hEvent, process_.get()};
  const DWORD first = done ? WAIT_OBJECT_0 : WaitForMultipleObjects(2, ends, FALSE, kCarrierStartMs);
  if (first != WAIT_OBJECT_0) CancelIoEx(pipe_.handle.get(), &request);
  DWORD size = 0;
  if (GetOverlappedResult(pipe_.handle.get(), &request, &size, TRUE)) return size;
  throw OsError(call, first == WAIT_TIMEOUT ? ERROR_TIMEOUT : ERROR_BROKEN_PIPE);
}

Handle Carrier::Take(size_t fd) const {
  HANDLE theirs = fd < offer_.size() ? HandleFromNumber(static_cast<long>(offer_[fd])) : nullptr;
  Handle ours = InheritableCopy(process_.get(), theirs, DUPLICATE_CLOSE_SOURCE);
  if (!ours) throw OsError("DuplicateHandle", ERROR_INVALID_HANDLE);
  return ours;
}

void Carrier::Dismiss() const { EndHelper(process_); }

}  // namespace sij
