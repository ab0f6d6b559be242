#include "helpers.h"

#include "../common/start.h"

namespace job {
namespace {

// A first start can be slow while a virus scanner reads the file.
constexpr DWORD kCarrierStartMs = 20000;
constexpr DWORD kDismissMs = 250;
constexpr DWORD kPipeBytes = 65536;

// Awaited, or a job around the host could find the helper among its leftovers.
void endHelper(Handle process) {
  if (process && TerminateProcess(process.get(), 0)) WaitForSingleObject(process.get(), kDismissMs);
}

}  // namespace

OsError Keeper::start(const std::wstring& path) {
  HANDLE ends[2]{};
  if (auto error = check(CreatePipe(&ends[0], &ends[1], nullptr, kPipeBytes), "CreatePipe")) return error;
  orders_.reset(ends[1]);
  // A keeper that is frozen must not hold the host up.
  DWORD mode = PIPE_NOWAIT;
  SetNamedPipeHandleState(ends[1], &mode, nullptr, nullptr);
  Stdio stdio(1);
  if (auto error = stdio.setCopy(0, GetCurrentProcess(), ends[0], DUPLICATE_CLOSE_SOURCE)) return error;
  // It has no console whose closing would end it, and holds no directory that somebody may want to remove.
  return startProcess({path, L"job-keeper", L"", systemDirectory(), DETACHED_PROCESS}, stdio, process_);
}

OsError Keeper::entrust(Watch& watch) const {
  HANDLE copies[] = {watch.job.handle.get(), watch.root.handle.get()};
  for (HANDLE& copy : copies) {
    if (!DuplicateHandle(GetCurrentProcess(), copy, process_.handle.get(), &copy, 0, FALSE,
                         DUPLICATE_SAME_ACCESS))
      return check(false, "DuplicateHandle");
  }
  const long numbers[] = {HandleToLong(copies[0]), HandleToLong(copies[1])};
  DWORD written = 0;
  const OsError error =
      check(WriteFile(orders_.get(), numbers, sizeof numbers, &written, nullptr), "WriteFile");
  if (!error) watch.mirrorTo(orders_.get());
  return error;
}

void Keeper::dismiss() { endHelper(std::move(process_.handle)); }

OsError Carrier::meet(DWORD pid) {
  // The runtime holds its child's handle at least until the event loop turns, so the pid is still the
  // carrier's.
  constexpr DWORD kRights = PROCESS_DUP_HANDLE | PROCESS_TERMINATE | SYNCHRONIZE;
  if (auto error = process_.take(OpenProcess(kRights, FALSE, pid), "OpenProcess")) return error;
  Handle event;
  if (auto error = event.take(CreateEventW(nullptr, TRUE, FALSE, nullptr), "CreateEventW")) return error;
  OVERLAPPED request{};
  request.hEvent = event.get();
  const BOOL connected = ConnectNamedPipe(pipe.handle.get(), &request);
  if (GetLastError() != ERROR_PIPE_CONNECTED) {
    if (auto error = finish(connected, request, "ConnectNamedPipe")) return error;
  }
  ULONG client = 0;
  GetNamedPipeClientProcessId(pipe.handle.get(), &client);
  if (client != pid) return {"ConnectNamedPipe", ERROR_ACCESS_DENIED};
  return finish(ReadFile(pipe.handle.get(), offer_, sizeof offer_, nullptr, &request), request, "ReadFile");
}

OsError Carrier::finish(BOOL done, OVERLAPPED& request, const char* call) const {
  if (!done && GetLastError() != ERROR_IO_PENDING) return check(false, call);
  const HANDLE ends[] = {request.hEvent, process_.get()};
  const DWORD first = done ? WAIT_OBJECT_0 : WaitForMultipleObjects(2, ends, FALSE, kCarrierStartMs);
  if (first != WAIT_OBJECT_0) CancelIoEx(pipe.handle.get(), &request);
  DWORD size = 0;
  if (GetOverlappedResult(pipe.handle.get(), &request, &size, TRUE)) return {};
  return {call, first == WAIT_TIMEOUT ? ERROR_TIMEOUT : ERROR_BROKEN_PIPE};
}

OsError Carrier::handOver(size_t fd, Stdio& stdio) const {
  return stdio.setCopy(fd, process_.get(), toHandle(fd < Stdio::kMost ? offer_[fd] : 0),
                       DUPLICATE_CLOSE_SOURCE);
}

void Carrier::dismiss() { endHelper(std::move(process_)); }

}  // namespace job
