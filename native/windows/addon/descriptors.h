#pragma once

#include <vector>

#include "../common/handle.h"

namespace sij {

// The descriptors of a process that is about to start, added in order. Its ends close with this object.
class Stdio {
 public:
  void AddPipe(bool overlapped);
  void AddNothing();
  void AddHostDescriptor(int fd);
  void Add(Handle inheritable);

  size_t size() const { return theirs_.size(); }
  HANDLE at(size_t fd) const { return fd < size() && theirs_[fd] ? theirs_[fd].get() : INVALID_HANDLE_VALUE; }
  std::vector<HANDLE> Handles() const;
  bool UsesConsole() const;
  // For STARTUPINFO's lpReserved2, where the C runtime looks for descriptors.
  std::vector<BYTE> CrtBlock() const;
  // Gives the host's end of each pipe to the runtime, as a descriptor. -1 where there is no pipe.
  std::vector<int> OpenHostEnds();

 private:
  std::vector<Handle> theirs_;
  std::vector<Handle> ours_;
};

// An inheritable copy, in this process, of a handle of `owner`. None on failure.
Handle InheritableCopy(HANDLE owner, HANDLE handle, DWORD options = 0);

}  // namespace sij
