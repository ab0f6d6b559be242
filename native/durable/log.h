#pragma once

#include "system.h"

namespace job::durable {

// A job's newest output, in a file that is written in laps. docs/durable-format.md has the format, and
// lib/durable/log.ts reads it.
class Log {
 public:
  static constexpr uint64_t kHeaderBytes = 32;

  Log(System& system, uint64_t mostBytes) : system_(system), mostBytes_(mostBytes) {}

  // If the file cannot grow, the lap ends early, and the next one tries again. If it cannot be written at
  // all, the bytes are dropped. Returns the first failure.
  OsError append(std::string_view bytes);
  // How many bytes the job has written.
  uint64_t end() const { return end_; }

 private:
  OsError put(std::string_view piece);
  OsError writeHeader();
  void beginLap();

  System& system_;
  uint64_t mostBytes_;
  // Offsets in the job's output: of the oldest byte that is kept, and of the first in this lap and the last.
  uint64_t start_ = 0;
  uint64_t end_ = 0;
  uint64_t lap_ = 0;
  uint64_t lastLap_ = 0;
};

}  // namespace job::durable
