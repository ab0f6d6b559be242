#include "log.h"

#include <algorithm>
#include <array>

namespace job::durable {
namespace {
// The host has claimed this much of the disk for the file, so a lap of this length fits on a full one.
constexpr size_t kClaimedBytes = 4096 - Log::kHeaderBytes;
}  // namespace

OsError Log::append(std::string_view bytes) {
  OsError first;
  while (!bytes.empty()) {
    if (end_ - lap_ == mostBytes_) beginLap();
    const uint64_t room = std::min<uint64_t>(mostBytes_ - (end_ - lap_), first ? kClaimedBytes : UINT64_MAX);
    const std::string_view piece = bytes.substr(0, room);
    const OsError error = put(piece);
    if (!error) {
      bytes.remove_prefix(piece.size());
    } else if (!first) {
      // Smaller pieces may still fit.
      first = error;
    } else if (end_ > lap_) {
      beginLap();
    } else {
      start_ = lap_ = lastLap_ = end_ += bytes.size();
      break;
    }
  }
  const OsError last = writeHeader();
  return first ? first : last;
}

OsError Log::put(std::string_view piece) {
  const uint64_t position = end_ - lap_;
  // A reader checks the header after it has read, so the header gives bytes up before they are overwritten.
  const uint64_t spared = std::min(lastLap_ + position + piece.size(), lap_);
  if (spared > start_) {
    start_ = spared;
    if (auto error = writeHeader()) return error;
  }
  if (auto error = system_.writeAt(File::kLog, kHeaderBytes + position, piece)) return error;
  end_ += piece.size();
  return {};
}

void Log::beginLap() {
  start_ = std::max(start_, lap_);
  lastLap_ = lap_;
  lap_ = end_;
}

OsError Log::writeHeader() {
  const std::array numbers{start_, end_, lap_, lastLap_};
  std::array<char, kHeaderBytes> header{};
  for (size_t at = 0; at < header.size(); at++)
    header[at] = static_cast<char>(numbers[at / 8] >> (at % 8 * 8));
  return system_.writeAt(File::kLog, 0, {header.data(), header.size()});
}

}  // namespace job::durable
