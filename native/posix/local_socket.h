#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <string_view>

namespace job {

// Calls `bind` or `connect` with a socket's path. False with the cause in errno.
template <typename Call>
bool withAddress(Call call, int socket, std::string_view path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  errno = ENAMETOOLONG;
  return path.copy(address.sun_path, sizeof address.sun_path - 1) == path.size() &&
         call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace job
