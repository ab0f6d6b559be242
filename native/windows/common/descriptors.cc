#include "descriptors.h"

#include <cstring>

#include "host.h"

namespace job {
namespace {

constexpr size_t kStandardCount = 3;

BYTE crtFlags(HANDLE handle) {
  constexpr BYTE kOpen = 0x01, kPipe = 0x08, kDevice = 0x40;
  if (handle == INVALID_HANDLE_VALUE) return 0;
  const DWORD type = GetFileType(handle);
  return kOpen | (type == FILE_TYPE_DISK ? 0 : type == FILE_TYPE_PIPE ? kPipe : kDevice);
}

OsError openInheritable(Handle& handle, const char* name, DWORD sharing, DWORD flags) {
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  return handle.take(
      CreateFileA(name, GENERIC_READ | GENERIC_WRITE, sharing, &inheritable, OPEN_EXISTING, flags, nullptr),
      "CreateFileA");
}

}  // namespace

OsError PipeServer::listen() {
  constexpr int kAttempts = 16;
  constexpr DWORD kBufferBytes = 65536;
  for (int attempt = 1;; attempt++) {
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    name = R"(\\.\pipe\spawn-in-job-)" + std::to_string(GetCurrentThreadId()) + '-' +
           std::to_string(now.QuadPart) + '-' + std::to_string(attempt);
    const OsError error = handle.take(
        CreateNamedPipeA(
            name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
            PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, kBufferBytes, kBufferBytes, 0, nullptr),
        "CreateNamedPipeA");
    const bool taken = error.code == ERROR_PIPE_BUSY || error.code == ERROR_ACCESS_DENIED;
    if (!taken || attempt == kAttempts) return error;
  }
}

OsError Stdio::setPipe(size_t fd, bool overlapped) {
  PipeServer server;
  if (auto error = server.listen()) return error;
  ours_[fd] = std::move(server.handle);
  // If a stranger has got there first, this fails.
  return openInheritable(theirs_[fd], server.name.c_str(), 0, overlapped ? FILE_FLAG_OVERLAPPED : 0);
}

OsError Stdio::setNothing(size_t fd) {
  if (fd >= kStandardCount) return {};
  return openInheritable(theirs_[fd], "NUL", FILE_SHARE_READ | FILE_SHARE_WRITE, 0);
}

OsError Stdio::setHostDescriptor(size_t fd, int hostFd) {
  const OsError error = setCopy(fd, GetCurrentProcess(), HostDescriptors().handleOf(hostFd));
  // A host with windows and no console has no standard descriptors to hand on.
  return error && static_cast<size_t>(hostFd) < kStandardCount ? setNothing(fd) : error;
}

OsError Stdio::setCopy(size_t fd, HANDLE owner, HANDLE handle, DWORD options) {
  HANDLE copy = nullptr;
  // A missing descriptor reads as -1 or -2, which would be taken to mean a process or a thread.
  if (HandleToLong(handle) > 0)
    DuplicateHandle(owner, handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS | options);
  theirs_[fd].reset(copy);
  return copy ? OsError() : OsError{"DuplicateHandle", ERROR_INVALID_HANDLE};
}

std::vector<HANDLE> Stdio::handles() const {
  std::vector<HANDLE> handles;
  for (const Handle& handle : theirs_) {
    if (handle) handles.push_back(handle.get());
  }
  return handles;
}

bool Stdio::usesConsole() const {
  for (size_t fd = 0; fd < size(); fd++) {
    DWORD mode = 0;
    if (!ours_[fd] && GetFileType(at(fd)) == FILE_TYPE_CHAR && GetConsoleMode(at(fd), &mode)) return true;
  }
  return false;
}

std::vector<BYTE> Stdio::crtBlock() const {
  const auto count = static_cast<unsigned>(size());
  std::vector<BYTE> block(crtHandleOffset(count, count));
  std::memcpy(block.data(), &count, sizeof count);
  for (size_t fd = 0; fd < count; fd++) {
    HANDLE handle = at(fd);
    block[sizeof count + fd] = crtFlags(handle);
    std::memcpy(&block[crtHandleOffset(count, fd)], static_cast<void*>(&handle), sizeof handle);
  }
  return block;
}

OsError Stdio::openHostEnds(std::vector<int>& fds) {
  const HostDescriptors host;
  for (Handle& end : ours_) {
    fds.push_back(end ? host.open(end.get()) : -1);
    if (end && fds.back() < 0) return {"uv_open_osfhandle", ERROR_TOO_MANY_OPEN_FILES};
    end.release();
  }
  return {};
}

}  // namespace job
