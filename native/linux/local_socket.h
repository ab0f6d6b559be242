#pragma once

#include <cstdint>
#include <optional>

namespace job::os {

// The receiving side of a Unix domain socket.
struct LocalSocket {
  bool hasEnded = false;  // The peer has closed, or shut down its sending side.
  uint32_t unreadBytes = 0;
  uint32_t peerInode = 0;  // 0 once the peer has closed.
};

// /proc cannot open another process's socket, so this asks sock_diag(7). Nothing for another kind of socket,
// one in another network namespace, or a kernel without `unix_diag`.
std::optional<LocalSocket> readLocalSocket(uint64_t inode);

}  // namespace job::os
