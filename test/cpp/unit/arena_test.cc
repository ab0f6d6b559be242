#include "keeper/arena.h"

#include <algorithm>
#include <memory>
#include <random>
#include <vector>

#include "check.h"

using namespace job;

TEST("an arena's blocks are aligned and keep their bytes, in any order of taking and giving back") {
  struct Block {
    unsigned char* start;
    size_t bytes;
    unsigned char fill;
  };
  const auto arena = std::make_unique<Arena>();
  std::mt19937 random(7);  // NOLINT(*-msc*,*-random-generator-seed): the same cases each time
  std::vector<Block> held;
  int taken = 0;
  int refused = 0;
  for (int step = 0; step < 20000; step++) {
    if (held.empty() || random() % 2 == 0) {
      const size_t bytes = random() % (size_t{1} << (random() % 13));
      auto* start = static_cast<unsigned char*>(arena->take(bytes));
      (start == nullptr ? refused : taken)++;
      if (start == nullptr) continue;
      CHECK(reinterpret_cast<uintptr_t>(start) % alignof(std::max_align_t) == 0);
      held.push_back({start, bytes, static_cast<unsigned char>(step)});
      std::fill_n(start, bytes, held.back().fill);
    } else {
      std::swap(held[random() % held.size()], held.back());
      const Block block = held.back();
      held.pop_back();
      CHECK(std::count(block.start, block.start + block.bytes, block.fill) ==
            static_cast<ptrdiff_t>(block.bytes));
      CHECK(arena->giveBack(block.start));
    }
  }
  // Far more than fits at once, so blocks were used again; and the area ran out at times.
  CHECK(taken > 5000 && refused > 0);
}

TEST("an arena refuses a large block, and one that is not its own") {
  const auto arena = std::make_unique<Arena>();
  int other = 0;
  CHECK(arena->take(1) != nullptr && arena->take(size_t{1} << 20) == nullptr);
  CHECK(!arena->giveBack(&other) && !arena->giveBack(nullptr));
}
