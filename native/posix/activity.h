#pragma once

#include <map>
#include <set>
#include <vector>

#include "../ending/ending.h"
#include "clock.h"
#include "os.h"
#include "streams.h"

namespace job {

// Tells from one look to the next what the members that have outlived their root are doing. It serves a
// keeper, and a host that owns an ending itself.
//
// A helper is in the root's session, and its stdin is a pipe of the job's making whose writers have gone; or
// it descends from such a process. A server is never one. This is a guess, since `producer | worker &` looks
// the same. Background work that is taken for a helper delays the answer, up to `helperMs`. A helper that is
// taken for background work is stopped with it, unless the job keeps such work; docs/guarantees.md lists
// those cases.
class ActivityMeter {
 public:
  struct Reading {
    ending::Activity activity = ending::Activity::kUnseen;
    ending::Helpers helpers = ending::Helpers::kUnseen;
  };

  // Call with each of the root's descriptors. Their pipes are not of the job's making.
  void noteStdio(int fd) { stdio_.push_back(os::ownStream(fd)); }
  // `session` is the root's. Parents come before their children in `members`. `keepsWork`: the job leaves
  // its background work alone.
  Reading read(const std::vector<ProcessInfo>& members, pid_t session, bool keepsWork);
  // If the last look found members reading a pipe that is still open: all the others, who may be holding it.
  // Sorted.
  std::vector<pid_t> writers() const;

 private:
  struct Seen {
    int64_t startTime = 0;
    int64_t cpuMicros = 0;
    int runnableLooks = 0;  // in a row
    bool helper = false;
    bool aside = false;  // A helper that a shell started with `&`, and that holds none of the job's output.
    bool reader = false;
    bool serves = false;  // It listens on a TCP port, or belongs to one that does.
    std::optional<os::InputPipe> input{};
    bool outlivedRoot = false;             // It was there at the first look.
    std::optional<os::Written> written{};  // Of a helper, from the look that found it on.
    bool waitsToWrite = false;
    bool waitsForReader = false;
  };

  bool isStdio(os::StreamId id) const;
  bool holdsOutput(pid_t pid) const;
  void findHiddenWriters();
  bool isAside(pid_t pid) const;
  bool readInputs(const std::vector<ProcessInfo>& members, pid_t session);
  ending::Activity update(const std::vector<ProcessInfo>& members);
  void findServers(const std::vector<ProcessInfo>& members);
  bool findHelpers(const std::vector<ProcessInfo>& members, pid_t session);
  bool findProgress(const std::vector<ProcessInfo>& members, bool keepsWork);
  ending::Helpers judgeHelpers(bool keepsWork) const;

  std::vector<os::StreamId> stdio_;
  // The members that ran at the last look.
  std::map<pid_t, Seen> seen_;
  // The writing ends of the pipes that members read.
  std::set<os::StreamId> feeds_;
  // All members were helpers at the last look, so whoever is new descends from one.
  bool onlyHelpers_ = false;
  Instant lookedAt_ = 0;
  Instant portsDueAt_ = 0;
  // The helpers' CPU time beyond their allowance.
  int64_t excessMicros_ = 0;
};

}  // namespace job
