#pragma once

#include <string>
#include <vector>

#include "handle.h"

namespace job {

// The listening end of a local pipe: overlapped, two-way, with room for one client.
struct PipeServer {
  std::string name;
  Handle handle;

  OsError listen();
};

// The descriptors of a process that is about to start, each set once. Its ends close with this object.
class Stdio {
 public:
  // libuv's limit, so that the same lists are refused.
  static constexpr size_t kMost = 255;

  explicit Stdio(size_t count) : theirs_(count), ours_(count) {}

  OsError setPipe(size_t fd, bool overlapped);
  OsError setNothing(size_t fd);
  OsError setHostDescriptor(size_t fd, int hostFd);
  // To a copy of a handle of the process `owner`.
  OsError setCopy(size_t fd, HANDLE owner, HANDLE handle, DWORD options = 0);

  size_t size() const { return theirs_.size(); }
  HANDLE at(size_t fd) const { return fd < size() && theirs_[fd] ? theirs_[fd].get() : INVALID_HANDLE_VALUE; }
  std::vector<HANDLE> handles() const;
  bool usesConsole() const;
  // For STARTUPINFO's lpReserved2, where the C runtime looks for descriptors.
  std::vector<BYTE> crtBlock() const;
  Handle takeOwnEnd(size_t fd) { return std::move(ours_[fd]); }
  // Gives the host's end of each pipe to the runtime, as a descriptor. -1 where there is no pipe.
  OsError openHostEnds(std::vector<int>& fds);

 private:
  std::vector<Handle> theirs_;
  std::vector<Handle> ours_;
};

}  // namespace job
