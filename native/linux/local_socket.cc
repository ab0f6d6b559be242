#include "local_socket.h"

#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "../posix/descriptor.h"

namespace job::os {

std::optional<LocalSocket> readLocalSocket(uint64_t inode) {
  constexpr uint32_t kNoCookie = ~0U;
  constexpr uint8_t kReceiveShutDown = 1;
  struct {
    nlmsghdr header;
    unix_diag_req body;
  } request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
            {AF_UNIX,
             0,
             0,
             ~0U,
             static_cast<uint32_t>(inode),
             UDIAG_SHOW_RQLEN | UDIAG_SHOW_PEER,
             {kNoCookie, kNoCookie}}};
  struct {
    nlmsghdr header;
    unix_diag_msg body;
    std::array<uint8_t, 128> attributes;
  } reply{};
  // The kernel has answered by the time that `send` returns.
  const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG));
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0 ||
      recv(kernel.get(), &reply, sizeof reply, 0) < 0 || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  LocalSocket found;
  nlattr attribute{};
  for (size_t at = 0; at + sizeof attribute + sizeof found.unreadBytes <= reply.attributes.size();
       at += (attribute.nla_len + 3U) & ~3U) {
    memcpy(&attribute, &reply.attributes[at], sizeof attribute);
    if (attribute.nla_len == 0) break;
    const uint8_t* value = &reply.attributes[at + sizeof attribute];
    if (attribute.nla_type == UNIX_DIAG_RQLEN) memcpy(&found.unreadBytes, value, sizeof found.unreadBytes);
    if (attribute.nla_type == UNIX_DIAG_PEER) memcpy(&found.peerInode, value, sizeof found.peerInode);
    if (attribute.nla_type == UNIX_DIAG_SHUTDOWN) found.hasEnded = (*value & kReceiveShutDown) != 0;
  }
  return found;
}

}  // namespace job::os
