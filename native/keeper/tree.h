#pragma once

#include <optional>
#include <set>
#include <vector>

#include "../posix/clock.h"
#include "../posix/signalling.h"
#include "nested.h"

namespace job {

// The pids of those that run, or another of their ids.
inline std::set<pid_t> ofRunning(const std::vector<ProcessInfo>& members, int ProcessInfo::*id) {
  std::set<pid_t> ids;
  for (const ProcessInfo& member : members) {
    if (member.runs()) ids.insert(member.*id);
  }
  return ids;
}

// The processes of the keeper's job.
class Tree {
 public:
  struct Exit {
    int code;
    int signal;  // 0 after a normal exit
  };
  struct Finished {
    pid_t pid;
    std::string name;
    Exit exit;
  };
  struct News {
    // Only the one time that it is first seen.
    std::optional<Exit> rootExit;
    // After `noteFinished`: the other members that the keeper has reaped.
    std::vector<Finished> finished;
    bool empty = false;
  };

  Tree() = default;
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  virtual ~Tree() = default;

  // Reaps what has exited.
  virtual News collect() = 0;
  // Only a parent learns how a process has ended, so this does nothing where the keeper adopts no orphans.
  virtual void noteFinished(bool /*on*/) {}
  // When to call `collect` and `kill` again even if no child has changed.
  virtual Instant nextLook() const = 0;
  // The same when this turns readable. -1: none.
  virtual int newsDescriptor() const { return -1; }

  // Sends the signal, then CONT, to each member once. A nested job's members get theirs from their own
  // keeper.
  virtual void stop(int signal) = 0;
  // Sends the signal to each member but nested keepers, which would take it as a stop request.
  virtual void broadcast(int signal) = 0;
  // Call after each `collect`, until the tree is empty.
  virtual void kill() = 0;

  // With zombies, whose CPU time nobody has counted yet.
  virtual std::vector<ProcessInfo> members() = 0;
};

}  // namespace job
