// What processes were started with and what they listen on. Each system's folder has an inspect.cc behind
// this header.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os_error.h"

namespace job {

using Argv = std::vector<std::string>;

// The local end of a TCP socket.
struct Endpoint {
  // In network order. IPv4 takes the first four.
  std::array<uint8_t, 16> address{};
  bool ipv6 = false;
  uint16_t port = 0;
};

struct Listener {
  int pid = 0;
  Endpoint endpoint;
  // It is in another network namespace, so the caller cannot connect to it.
  bool isolated = false;
};

struct Listeners {
  std::vector<Listener> found;
  // Processes whose sockets the caller may not see.
  std::vector<int> hidden;
};

namespace os {

// Fails where a pid would name nothing, or another namespace's process.
OsError checkInspectable();
// Nothing for a process that has gone, or that the caller may not read.
std::optional<Argv> readArgv(int pid);
// A process that has gone listens on nothing.
OsError readListeners(const std::vector<int>& pids, Listeners& listeners);

}  // namespace os
}  // namespace job
