#pragma once

#include <algorithm>

#include "number.h"

namespace job {

// So that a few amounts can be added, and turned from KiB into bytes, without overflow.
constexpr int64_t kMostAmount = int64_t{1} << 50;

// Adds up the numbers that follow `label` at the start of a line, as in "Pss:  12 kB". Nothing if none does.
inline std::optional<int64_t> sumOf(std::string_view label, std::string_view text) {
  std::optional<int64_t> sum;
  for (size_t at = 0; (at = text.find(label, at)) != std::string_view::npos; at++) {
    if (at > 0 && text[at - 1] != '\n') continue;
    std::string_view rest = text.substr(at + label.size());
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
    const auto number = parseNumber(rest.substr(0, rest.find_first_of(" \n")));
    if (number) sum = std::min(sum.value_or(0) + std::clamp<int64_t>(*number, 0, kMostAmount), kMostAmount);
  }
  return sum;
}

}  // namespace job
