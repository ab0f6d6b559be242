#include "pipe.h"

#include "../common/protocol.h"

namespace sij {

PipeServer PipeServer::Create() {
  constexpr int kAttempts = 16;
  for (int attempt = 1;; attempt++) {
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    std::wstring name = L"\\\\.\\pipe\\spawn-in-job-" + std::to_wstring(GetCurrentThreadId()) + L'-' +
                        std::to_wstring(now.QuadPart) + L'-' + std::to_wstring(attempt);
    Handle handle(CreateNamedPipeW(
        name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, kPipeBytes, kPipeBytes, 0, nullptr));
    if (handle) return {std::move(name), std::move(handle)};
    const DWORD code = GetLastError();
    const bool taken = code == ERROR_PIPE_BUSY || code == ERROR_ACCESS_DENIED;
    if (!taken || attempt == kAttempts) throw OsError("CreateNamedPipeW", code);
  }
}

Handle PipeServer::Connect(bool overlapped) const {
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  return Handle::From(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, &inheritable, OPEN_EXISTING,
                                  overlapped ? FILE_FLAG_OVERLAPPED : 0, nullptr),
                      "CreateFileW");
}

}  // namespace sij
