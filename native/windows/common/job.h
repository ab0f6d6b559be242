#pragma once

#include <optional>
#include <vector>

#include "process.h"

namespace job {

// A Job Object that ends its processes when its last handle closes. No child inherits the handle.
struct Job {
  Handle handle;
  // The limit flags that it was created with.
  DWORD flags = 0;

  OsError create(bool allowBreakaway);
  OsError assign(const Handle& process) const {
    return check(AssignProcessToJobObject(handle.get(), process.get()), "AssignProcessToJobObject");
  }
  OsError terminate(UINT code) const {
    return check(TerminateJobObject(handle.get(), code), "TerminateJobObject");
  }
  // From now on, closing the job leaves its processes running.
  OsError stopKillingOnClose() const { return setLimits(JOB_OBJECT_LIMIT_BREAKAWAY_OK); }

  // Those of nested jobs included.
  std::vector<DWORD> pids() const;
  // Those of `pids` that are in the job and have not exited, console hosts included.
  std::vector<Process> open(const std::vector<DWORD>& pids) const;
  // Without console hosts.
  std::vector<ProcessInfo> members() const;
  // A "no" is final, since only a member can add one.
  bool hasMembers() const;
  // By the kernel's own count. A failed query is a "no".
  bool isEmpty() const;
  // Of every process that has ever been in the job. Wine keeps no account of it.
  int64_t cpuMicros() const;
  // The most that its processes have had committed at once. Wine keeps no account of it, and gives 0.
  int64_t peakCommittedBytes() const;
  // A number that grows whenever a member computes, reads, writes, starts or ends. Wine has none.
  std::optional<uint64_t> workDone() const;

  // Nothing if the system does not answer.
  template <typename Information>
  std::optional<Information> query(JOBOBJECTINFOCLASS kind) const {
    Information answer{};
    if (!QueryInformationJobObject(handle.get(), kind, &answer, sizeof answer, nullptr)) return std::nullopt;
    return answer;
  }
  template <typename Information>
  OsError set(JOBOBJECTINFOCLASS kind, Information information) const {
    return check(SetInformationJobObject(handle.get(), kind, &information, sizeof information),
                 "SetInformationJobObject");
  }
  // These replace all that was set before. An amount of 0 is no limit.
  OsError setLimits(DWORD wanted, SIZE_T memoryBytes = 0, DWORD processes = 0) const;
};

}  // namespace job
