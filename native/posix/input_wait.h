// Whether a process sleeps until it is given input. The build links linux/ or darwin/ behind this header.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace job::os {

// A pipe or a terminal, as `stat` names it.
struct InputFile {
  uint64_t device = 0;
  uint64_t inode = 0;
  // It is the controlling terminal, which /dev/tty also opens.
  bool isTerminal = false;
};

// Whether one of its threads sleeps in a call that reads or polls `input`. Nothing where the system does not
// say.
std::optional<bool> isWaitingToRead(pid_t pid, const InputFile& input);

}  // namespace job::os
