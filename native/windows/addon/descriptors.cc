#include "descriptors.h"

#include <cstring>

#include "../common/protocol.h"
#include "host.h"
#include "pipe.h"

namespace sij {
namespace {

constexpr size_t kStandardCount = 3;
// libuv's limit, so that the same lists are refused.
constexpr size_t kMostDescriptors = 255;

BYTE CrtFlags(HANDLE handle) {
  constexpr BYTE kOpen = 0x01, kPipe = 0x08, kDevice = 0x40;
  if (handle == INVALID_HANDLE_VALUE) return 0;
  const DWORD type = GetFileType(handle);
  return kOpen | (type == FILE_TYPE_DISK ? 0 : type == FILE_TYPE_PIPE ? kPipe : kDevice);
}

}  // namespace

Handle InheritableCopy(HANDLE owner, HANDLE handle, DWORD options) {
  HANDLE copy = nullptr;
  // A missing descriptor reads as -1 or -2, which would be taken to mean a process or a thread.
  if (HandleToLong(handle) > 0) {
    DuplicateHandle(owner, handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS | options);
  }
  return Handle(copy);
}

void Stdio::Add(Handle inheritable) {
  if (size() == kMostDescriptors) throw OsError("CreateProcessW", ERROR_NOT_SUPPORTED);
  theirs_.push_back(std::move(inheritable));
  ours_.emplace_back();
}

void Stdio::AddPipe(bool overlapped) {
  PipeServer server = PipeServer::Create();
  Add(server.Connect(overlapped));
  ours_.back() = std::move(server.handle);
}

void Stdio::AddNothing() {
  if (size() >= kStandardCount) return Add(Handle());
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  Add(Handle::From(CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                               &inheritable, OPEN_EXISTING, 0, nullptr),
                   "CreateFileW"));
}

void Stdio::AddHostDescriptor(int fd) {
  Handle copy = InheritableCopy(GetCurrentProcess(), HostDescriptors().handle_of(fd));
  if (copy) return Add(std::move(copy));
  // A host with windows and no console has no standard descriptors to hand on.
  if (static_cast<size_t>(fd) >= kStandardCount) throw OsError("DuplicateHandle", ERROR_INVALID_HANDLE);
  AddNothing();
}

std::vector<HANDLE> Stdio::Handles() const {
  std::vector<HANDLE> handles;
  for (const Handle& handle : theirs_) {
    if (handle) handles.push_back(handle.get());
  }
  return handles;
}

bool Stdio::UsesConsole() const {
  for (size_t fd = 0; fd < size(); fd++) {
    DWORD mode = 0;
    if (!ours_[fd] && GetFileType(at(fd)) == FILE_TYPE_CHAR && GetConsoleMode(at(fd), &mode)) return true;
  }
  return false;
}

std::vector<BYTE> Stdio::CrtBlock() const {
  const auto count = static_cast<unsigned>(size());
  std::vector<BYTE> block(CrtHandleOffset(count, count));
  std::memcpy(block.data(), &count, sizeof count);
  for (size_t fd = 0; fd < count; fd++) {
    HANDLE handle = at(fd);
    block[sizeof count + fd] = CrtFlags(handle);
    std::memcpy(&block[CrtHandleOffset(count, fd)], static_cast<void*>(&handle), sizeof handle);
  }
  return block;
}

std::vector<int> Stdio::OpenHostEnds() {
  const HostDescriptors host;
  std::vector<int> fds(size(), -1);
  for (size_t fd = 0; fd < size(); fd++) {
    if (!ours_[fd]) continue;
    fds[fd] = host.open(ours_[fd].get());
    if (fds[fd] < 0) throw OsError("uv_open_osfhandle", ERROR_TOO_MANY_OPEN_FILES);
    ours_[fd].Release();
  }
  return fds;
}

}  // namespace sij
