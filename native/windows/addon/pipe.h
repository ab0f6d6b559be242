#pragma once

#include <string>

#include "../common/handle.h"

namespace sij {

// The listening end of a new local pipe: overlapped, two-way, with room for one client.
struct PipeServer {
  std::wstring name;
  Handle handle;

  static PipeServer Create();
  // The other end, inheritable. If a stranger has got there first, this fails.
  Handle Connect(bool overlapped) const;
};

}  // namespace sij
