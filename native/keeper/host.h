#pragma once

#include <string_view>
#include <vector>

#include "../posix/channel.h"
#include "../posix/os.h"

namespace job {

// The keeper's side of the control socket. Telling never blocks, so a host that does not read holds up no
// deadline.
class Host {
 public:
  explicit Host(Descriptor socket);

  Channel& channel() { return channel_; }
  // Does nothing once the host has exited, when its pid can be another process's.
  void signal(int number) const;
  void tell(const Message& message) { channel_.queue(message.text()); }
  // Tells the tree's usage and its running members.
  void tellMembers(std::string_view name, const std::vector<ProcessInfo>& members);
  void flush() { channel_.flush(); }
  // Blocks until the host has been sent everything, or has gone.
  void finish();

 private:
  Channel channel_;
  pid_t pid_;
};

}  // namespace job
