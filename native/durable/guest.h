#pragma once

#include "../common/protocol.h"
#include "system.h"

namespace job::durable {

// A connection to the keeper. Telling it never blocks.
class Guest {
 public:
  // Its first message decides.
  enum class Role : uint8_t {
    kUnknown,
    kAttached,  // It holds the job, hears its events and gives orders.
    kFeeding,   // It sends input, and is not read while the job has enough of that.
    kAsking,    // It waits for a census.
    kLeaving,   // It is closed once it has been sent everything.
  };

  explicit Guest(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  Role role = Role::kUnknown;
  // Its host reads the side socket.
  bool hasSide = false;
  // It is to be told once the output has grown past this offset.
  std::optional<uint64_t> awaited;

  // Takes one piece of what has arrived. False if there was none.
  bool fill();
  // A message that is too long is refused.
  std::optional<std::string> next();
  void tell(std::string_view message);
  void refuse(std::string_view why);
  void flush();
  bool isGone() const { return ended_ || (role == Role::kLeaving && outbox_.empty()); }

 private:
  static constexpr size_t kLongestRequest = size_t{128} * 1024;

  std::unique_ptr<Stream> stream_;
  FrameReader reader_{kLongestRequest};
  std::string outbox_;
  bool ended_ = false;
};

}  // namespace job::durable
