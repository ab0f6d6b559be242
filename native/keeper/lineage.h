#pragma once

#include <map>
#include <optional>
#include <vector>

#include "../posix/signalling.h"

namespace job {

// Finds the keeper's descendants, and proves a pid to be one before it is signalled. An object serves one
// pass over the tree, during which the keeper must not reap: that is what keeps its own children's pids from
// being reused.
class Lineage {
 public:
  Lineage();

  // Candidates only: by the time they are used, any but the keeper's own may be somebody else.
  std::vector<pid_t> childrenOf(pid_t pid);
  // The keeper's own children, found the slow way if there is no process table.
  std::vector<pid_t> ownChildren();
  // All the keeper's descendants, if each of them is in `group` and the system has at most `most` processes.
  // It reads no file of a process in that group, which makes it several times faster than a walk.
  std::optional<std::vector<pid_t>> allInGroup(pid_t group, size_t most);
  std::optional<ProcessInfo> describe(pid_t pid) const;
  // True for a child of the keeper whose every thread has exited.
  static bool isOwnZombie(pid_t pid);

  // Does nothing unless `pid` descends from the keeper.
  void send(pid_t pid, Signal signal);

 private:
  enum class Source { kChildrenFiles, kTable, kNone };

  bool descends(pid_t pid);
  bool isStillProven(pid_t pid) const;

  pid_t self_;
  Source source_;
  std::map<pid_t, std::vector<pid_t>> childrenInTable_;
  // The start time of each process that has been proven.
  std::map<pid_t, int64_t> proven_;
};

}  // namespace job
