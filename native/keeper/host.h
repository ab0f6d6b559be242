#pragma once

#include <string_view>
#include <vector>

#include "../posix/channel.h"
#include "../posix/os.h"
#include "durable.h"

namespace job {

// The keeper's side of the control socket. Telling never blocks, so a host that does not read holds up no
// deadline. For a durable job, the station takes the socket's place once the job has started.
class Host {
 public:
  explicit Host(Descriptor socket);

  Channel& channel() { return channel_; }
  // False once it has told the host why not.
  bool makeDurable(const Plan& plan);
  // `root` runs.
  void tellStarted(pid_t root);
  void tellFailed(int error, const char* cgroupStep);

  bool hasUnread() const { return durable_ || channel_.hasUnread(); }
  std::vector<std::string> receive();
  bool isGone() const { return !durable_ && channel_.ended(); }
  // As the function of that name. Returns whether there may be something to receive.
  bool sleepUntil(Instant deadline, bool toFlush, int alarm);

  // Does nothing once the host has exited, when its pid can be another process's.
  void signal(int number) const;
  void tell(const Message& message);
  // Tells the tree's usage and its running members.
  void tellMembers(std::string_view name, const std::vector<ProcessInfo>& members);
  void flush() { channel_.flush(); }
  // Blocks until the host has been sent everything, or has gone.
  void finish();

 private:
  Channel channel_;
  pid_t pid_;
  std::unique_ptr<Durable> durable_;
};

}  // namespace job
