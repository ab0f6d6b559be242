#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>

namespace job {

// Microseconds on the monotonic clock.
using Instant = int64_t;

constexpr Instant kNever = INT64_MAX;
constexpr int64_t kMicrosPerMs = 1000;
constexpr int64_t kMicrosPerSecond = 1000000;

inline Instant now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * kMicrosPerSecond + time.tv_nsec / 1000;
}

inline Instant afterMs(int64_t ms) {
  // Over a thousand years, and far from overflow.
  constexpr int64_t kLongestMs = int64_t{1} << 45;
  return now() + std::min(ms, kLongestMs) * kMicrosPerMs;
}

}  // namespace job
