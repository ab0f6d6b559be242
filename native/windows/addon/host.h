#pragma once

#include "../common/handle.h"

namespace sij {

// A function of the program that loaded the addon, whatever that program's name. Null if it has none.
inline FARPROC HostFunction(const char* name) noexcept {
  HMODULE shared_node = GetModuleHandleW(L"libnode.dll");
  return GetProcAddress(shared_node ? shared_node : GetModuleHandleW(nullptr), name);
}

// Descriptors belong to the host's own copy of the C runtime, which only libuv's exports reach.
struct HostDescriptors {
  int (*open)(HANDLE) = Find<int(HANDLE)>("uv_open_osfhandle");
  HANDLE (*handle_of)(int) = Find<HANDLE(int)>("uv_get_osfhandle");

  bool available() const { return open && handle_of; }

 private:
  template <typename Function>
  static Function* Find(const char* name) {
    // By way of the one function type that compilers let stand for any other.
    return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(HostFunction(name)));
  }
};

}  // namespace sij
