#pragma once

#include <utility>

#include "os_error.h"

namespace job {

inline bool isOpen(int fd) { return fd >= 0; }
#ifdef _WIN32
// Win32 has two values for "none".
inline bool isOpen(HANDLE handle) { return handle && handle != INVALID_HANDLE_VALUE; }
#endif

// Owns a descriptor or a handle.
template <typename Value, void (*Close)(Value), Value kNone = nullptr>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Value value) : value_(value) {}
  Owned(Owned&& other) noexcept : value_(other.release()) {}
  Owned& operator=(Owned&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Owned() { reset(); }

  Value get() const { return value_; }
  explicit operator bool() const { return isOpen(value_); }
  Value release() { return std::exchange(value_, kNone); }
  void reset(Value value = kNone) {
    if (*this) Close(value_);
    value_ = value;
  }
  // Takes what `call` has just returned.
  OsError take(Value value, const char* call) {
    const OsError error = check(isOpen(value), call);
    reset(value);
    return error;
  }

 private:
  Value value_ = kNone;
};

}  // namespace job
