#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "../posix/protocol.h"

namespace job {

enum class Mechanism { kSubreaper, kWatchedGroup };
enum class Leftovers { kStop, kKill, kWait, kRelease };
enum class OnHostExit { kStop, kKill, kContinue };

// What to start and how it is to end. Its strings point into the `spawn` message.
struct Plan {
  Mechanism mechanism = Mechanism::kSubreaper;
  bool terminal = false;
  int64_t timeoutMs = 0;  // 0: none
  int stopSignal = 0;
  int64_t graceMs = 0;
  Leftovers leftovers = Leftovers::kStop;
  OnHostExit onHostExit = OnHostExit::kStop;

  int uid = -1;  // -1: unchanged
  int gid = -1;
  const char* cwd = "";  // empty: unchanged
  // A character for each descriptor below the control socket: '1' if the root gets it.
  std::string_view stdio;
  const char* file = "";
  // Both end with a null pointer.
  std::vector<const char*> argv;
  std::vector<const char*> env;
};

// Reads what follows the name of a `spawn` message.
std::optional<Plan> parsePlan(Fields fields);

}  // namespace job
