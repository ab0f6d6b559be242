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

inline Instant now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kMicrosPerSecond + time.tv_nsec / 1000;
}

inline Instant afterMs(int64_t ms) { return now() + ms * kMicrosPerMs; }

// The same clock, as an ending counts it.
inline double nowMs() { return static_cast<double>(now()) / kMicrosPerMs; }
inline Instant atMs(double ms) {
  // Over a thousand years, and far from overflow.
  constexpr double kLatestMs = int64_t{1} << 45;
  return ms < kLatestMs ? static_cast<Instant>(ms * kMicrosPerMs) + 1 : kNever;
}

}  // namespace job
