#pragma once

#include <windows.h>

#include <exception>
#include <utility>

namespace sij {

// A failed Win32 call.
class OsError : public std::exception {
 public:
  explicit OsError(const char* call, DWORD code = GetLastError()) : call_(call), code_(code) {}
  const char* what() const noexcept override { return call_; }
  DWORD code() const { return code_; }

 private:
  const char* call_;
  DWORD code_;
};

inline void Check(BOOL succeeded, const char* call) {
  if (!succeeded) throw OsError(call);
}

// Owns a kernel handle. Win32 has two values for "none"; both become null here.
class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE handle) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : handle_(other.Release()) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    if (handle_) CloseHandle(handle_);
  }

  // Takes the result of `call`, and throws if that failed.
  static Handle From(HANDLE result, const char* call) {
    Handle handle(result);
    if (!handle) throw OsError(call);
    return handle;
  }

  explicit operator bool() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }
  HANDLE Release() { return std::exchange(handle_, nullptr); }

 private:
  HANDLE handle_ = nullptr;
};

// Handles have 32 significant bits on every system, so that is how they travel between processes.
inline HANDLE HandleFromNumber(long number) {
  return LongToHandle(number);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace sij
