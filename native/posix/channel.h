#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "../common/protocol.h"
#include "clock.h"
#include "descriptor.h"

namespace job {

// One end of a control socket. Only `wait` ever blocks.
class Channel {
 public:
  explicit Channel(Descriptor socket);

  int fd() const { return socket_.get(); }
  // Renumbers the socket as the lowest free descriptor.
  void moveDown();

  void queue(std::string_view message);
  // Writes as much of the queue as the socket takes.
  void flush();
  bool hasUnsent() const { return sent_ < outbox_.size(); }

  // Reads all that has arrived.
  void fill();
  std::optional<std::string> next() { return reader_.next(); }
  // Whether `next` or `ended` has something to say without another `fill`.
  bool hasUnread() const { return ended() || !reader_.isEmpty(); }
  // The other side has closed. Messages from before that are still handed out.
  bool ended() const { return ended_ || reader_.broken(); }

  // Waits for any of these `poll` events, or the other side's end. False once the deadline has passed.
  bool wait(short events, Instant deadline) const;

 private:
  Descriptor socket_;
  FrameReader reader_;
  std::string outbox_;
  size_t sent_ = 0;
  bool ended_ = false;
};

}  // namespace job
