#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace job {

// Small blocks from one fixed area, for one thread. A block that is given back serves its own size again.
class Arena {
 public:
  // Null for a large block, and once the area is used up.
  void* take(size_t bytes) {
    uint8_t rank = 0;
    while (rank < kRanks && (kUnit << rank) < bytes) rank++;
    if (rank == kRanks) return nullptr;
    if (void* block = unused_[rank]) {
      memcpy(static_cast<void*>(&unused_[rank]), block, sizeof block);
      return block;
    }
    if (area_.size() - used_ < (kUnit << rank)) return nullptr;
    rankAt_[used_ / kUnit] = rank;
    void* block = &area_[used_];
    used_ += kUnit << rank;
    return block;
  }

  // False for a block that is not from here.
  bool giveBack(void* block) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(area_.data());
    if (offset >= used_) return false;
    void*& first = unused_[rankAt_[offset / kUnit]];
    memcpy(block, static_cast<void*>(&first), sizeof first);
    first = block;
    return true;
  }

 private:
  static constexpr size_t kUnit = 32;
  static constexpr uint8_t kRanks = 10;
  static constexpr size_t kBytes = size_t{64} * 1024;

  size_t used_ = 0;
  // For each size, a list that runs through the blocks themselves.
  std::array<void*, kRanks> unused_{};
  std::array<uint8_t, kBytes / kUnit> rankAt_{};
  alignas(std::max_align_t) std::array<std::byte, kBytes> area_{};
};

}  // namespace job
