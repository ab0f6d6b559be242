#pragma once

#include <map>
#include <vector>

#include "../ending/ending.h"
#include "clock.h"
#include "os.h"
#include "streams.h"

namespace job {

// Tells from one look to the next what the members that have outlived their root are doing. It serves a
// keeper, and a host that owns an ending itself.
class ActivityMeter {
 public:
  struct Reading {
    ending::Activity activity = ending::Activity::kUnseen;
    ending::Helpers helpers = ending::Helpers::kUnseen;
  };

  // Call with each of the root's descriptors. Their pipes are not of the job's making.
  void noteStdio(int fd) { stdio_.push_back(os::ownStream(fd)); }
  // `session` is the root's. Parents come before their children in `members`.
  Reading read(const std::vector<ProcessInfo>& members, pid_t session);
  // Those that the last look found reading a pipe which another member holds open, and their descendants.
  std::vector<pid_t> readers() const;

 private:
  struct Seen {
    int64_t startTime = 0;
    int64_t cpuMicros = 0;
    int runnableLooks = 0;  // in a row
    bool helper = false;
    bool reader = false;
    bool outlivedRoot = false;  // It was there at the first look.
    bool waitsToWrite = false;
    bool waitsForReader = false;
  };

  bool isStdio(os::StreamId id) const;
  std::optional<os::InputPipe> inputOf(const ProcessInfo& member, pid_t session) const;
  ending::Activity update(const std::vector<ProcessInfo>& members);
  bool findHelpers(const std::vector<ProcessInfo>& members, pid_t session);
  ending::Helpers judgeHelpers(pid_t session, const std::vector<ProcessInfo>& members);

  std::vector<os::StreamId> stdio_;
  // The members that ran at the last look.
  std::map<pid_t, Seen> seen_;
  Instant lookedAt_ = 0;
  // The helpers' CPU time beyond their allowance.
  int64_t excessMicros_ = 0;
};

}  // namespace job
