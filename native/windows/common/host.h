#pragma once

#include "process.h"

namespace job {

// A function of the program that loaded the addon, whatever that program's name. Null if it has none.
template <typename Function>
Function* hostFunction(const char* name) noexcept {
  HMODULE sharedNode = GetModuleHandleW(L"libnode.dll");
  return functionOf<Function>(sharedNode ? sharedNode : GetModuleHandleW(nullptr), name);
}

// Descriptors belong to the host's own copy of the C runtime, which only libuv's exports reach.
struct HostDescriptors {
  int (*open)(HANDLE) = hostFunction<int(HANDLE)>("uv_open_osfhandle");
  HANDLE (*handleOf)(int) = hostFunction<HANDLE(int)>("uv_get_osfhandle");

  bool available() const { return open && handleOf; }
};

}  // namespace job
