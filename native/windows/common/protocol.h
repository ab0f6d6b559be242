#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "handle.h"

// The host and the keeper's executable exchange one message each way at most: a line of decimal numbers.
//   to a keeper     job handle, root handle, deadline, leftovers
//   from a carrier  the handle of each of its descriptors
// After its message a pipe stays open, and its end is the host's.
namespace sij {

// A pipe's buffer, which holds any message whole.
constexpr DWORD kPipeBytes = 65536;

using Message = std::vector<long long>;

inline void Send(HANDLE pipe, const Message& message) {
  std::string line;
  for (const long long number : message) line += std::to_string(number) + ' ';
  line += '\n';
  DWORD written = 0;
  Check(WriteFile(pipe, line.data(), static_cast<DWORD>(line.size()), &written, nullptr), "WriteFile");
}

// Empty unless the line is whole.
inline Message Parse(const std::string& line) {
  Message message;
  if (line.empty() || line.back() != '\n') return message;
  char* end = nullptr;
  for (const char* next = line.c_str();; next = end) {
    const long long number = std::strtoll(next, &end, 10);
    if (end == next) return message;
    message.push_back(number);
  }
}

// How the C runtime passes descriptors in STARTUPINFO's lpReserved2: a count, a byte of flags for each, and
// then a handle for each, unaligned.
inline size_t CrtHandleOffset(size_t count, size_t fd) { return sizeof(int) + count + fd * sizeof(HANDLE); }

}  // namespace sij
