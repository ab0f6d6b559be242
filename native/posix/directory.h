#pragma once

#include <optional>
#include <vector>

namespace job {

// The entries of a directory that are numbers, such as pids or descriptors. If it fails, errno says why.
std::optional<std::vector<int>> listNumbers(const char* path);

}  // namespace job
