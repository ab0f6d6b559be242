// musl maps and unmaps a page for nearly every vector that grows, which takes a third of a keeper's start.
#include "arena.h"

#include <cstdlib>

#if defined(__linux__) && !defined(__GLIBC__)

namespace {
job::Arena arena;
}

void* operator new(size_t bytes) {
  void* block = arena.take(bytes);
  if (block == nullptr) block = malloc(bytes);
  if (block == nullptr) abort();
  return block;
}

void operator delete(void* block) noexcept {
  if (!arena.giveBack(block)) free(block);
}

#endif
