#pragma once

#include <set>

#include "../posix/clock.h"
#include "../posix/kinship.h"

namespace job {

// Asks for a look at the table whenever a member forks, since a daemon is tied to the job only by a parent
// that has been seen. Where the system tells of no forks, it never asks.
class ForkWatch {
 public:
  bool works() const { return static_cast<bool>(watch_); }
  // Whether to look now.
  bool takeDue();
  // Call after each look, with the processor time that it took.
  void follow(const std::vector<ProcessInfo>& members, int64_t costMicros);

  // Until when, and on which descriptor (or -1), the keeper may sleep.
  Instant nextLook() const { return due_ ? restsUntil_ : kNever; }
  int descriptor() const { return due_ ? -1 : watch_.get(); }

 private:
  Descriptor watch_ = os::openForkWatch();
  std::set<uint64_t> watched_;
  bool due_ = works();
  Instant restsUntil_ = 0;
};

}  // namespace job
