#pragma once

#include <optional>
#include <vector>

#include "process_info.h"

namespace sij {

// A Job Object that ends its processes when its last handle closes. No child inherits the handle.
class Job {
 public:
  static Job Create(bool allow_breakaway);
  explicit Job(Handle handle) : handle_(std::move(handle)) {}

  HANDLE get() const { return handle_.get(); }

  // Those of nested jobs included.
  std::vector<DWORD> Pids() const;
  // The processes that have not exited, console hosts included.
  std::vector<Process> OpenMembers() const;
  // The same, without console hosts.
  std::vector<ProcessFacts> DescribeWorkers() const;
  // Whether anything but a console host runs. A "no" is final, since only a member can add one.
  bool HasWorkers() const;
  // The kernel's own count. A failed query is a "no".
  bool IsEmpty() const;
  // Of every process that has ever been in the job.
  double CpuMs() const;
  // From now on, closing the job leaves its processes running.
  bool StopKillingOnClose() const;
  // A job can have one port in its life, so this fails for the second caller.
  bool PostEventsTo(HANDLE port) const;

 private:
  std::optional<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION> Accounting() const;
  std::vector<Process> Open(const std::vector<DWORD>& pids) const;

  Handle handle_;
};

}  // namespace sij
