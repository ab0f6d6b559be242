// For the cross-build alone. An import library would bind Node-API to a file named node.exe; node-gyp and
// cmake-js undo that with MSVC's delay-load hook. Here the addon defines the import slots itself, and fills
// them as it loads.
#include "../../native/windows/common/host.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's name for an import slot.
#define NODE_API_SYMBOL(name)                                \
  extern "C" {                                               \
  void (*__imp_##name)() = job::hostFunction<void()>(#name); \
  }
#include "node_api_symbols.inc"
// NOLINTEND(bugprone-reserved-identifier)
