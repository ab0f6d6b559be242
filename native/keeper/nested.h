// Jobs inside this one. Their members get the stop request from their own keeper, which takes TERM for it.
#pragma once

#include <set>

#include "../posix/os.h"

namespace job {

// One keeper knows another by its name.
inline bool isKeeper(const ProcessInfo& process) { return process.name == "job-keeper"; }

struct NestedJobs {
  std::vector<ProcessInfo> keepers;    // The outermost alone.
  std::vector<ProcessInfo> processes;  // Those, and all that they keep.
};

// Moves them out of `members`, in which parents come before their children.
inline NestedJobs takeNestedJobs(std::vector<ProcessInfo>& members) {
  NestedJobs nested;
  std::vector<ProcessInfo> others;
  std::set<pid_t> pids;
  for (const ProcessInfo& member : members) {
    const bool kept = pids.count(member.ppid) > 0 || pids.count(member.sid) > 0;
    if (!kept && isKeeper(member)) nested.keepers.push_back(member);
    if (kept || isKeeper(member)) pids.insert(member.pid);
    (pids.count(member.pid) > 0 ? nested.processes : others).push_back(member);
  }
  members = std::move(others);
  return nested;
}

}  // namespace job
