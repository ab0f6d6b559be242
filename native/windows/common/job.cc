#include "job.h"

#include <algorithm>
#include <cstddef>

namespace sij {

Job Job::Create(bool allow_breakaway) {
  Job job(Handle::From(CreateJobObjectW(nullptr, nullptr), "CreateJobObjectW"));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  // A member that crashes exits at once, as Node's children do, and does not wait behind an error dialog.
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                            JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION |
                                            (allow_breakaway ? JOB_OBJECT_LIMIT_BREAKAWAY_OK : 0);
  Check(SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits),
        "SetInformationJobObject");
  return job;
}

std::vector<DWORD> Job::Pids() const {
  constexpr size_t kHeader = offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) / sizeof(ULONG_PTR);
  for (size_t room = 64;; room *= 4) {
    std::vector<ULONG_PTR> words(kHeader + room);
    auto* list = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(words.data());
    const auto bytes = static_cast<DWORD>(words.size() * sizeof(ULONG_PTR));
    const BOOL whole = QueryInformationJobObject(get(), JobObjectBasicProcessIdList, list, bytes, nullptr);
    if (!whole && GetLastError() == ERROR_MORE_DATA) continue;
    std::vector<DWORD> pids(whole ? list->NumberOfProcessIdsInList : 0);
    for (size_t i = 0; i < pids.size(); i++) pids[i] = static_cast<DWORD>(words[kHeader + i]);
    return pids;
  }
}

std::vector<Process> Job::OpenMembers() const { return Open(Pids()); }

std::vector<Process> Job::Open(const std::vector<DWORD>& pids) const {
  std::vector<Process> members;
  for (const DWORD pid : pids) {
    Process process = Process::Open(pid);
    BOOL inside = !process.handle && GetLastError() == ERROR_ACCESS_DENIED;
    // Between the listing and the opening, the pid can have passed to a stranger.
    if (process.handle && !IsProcessInJob(process.handle.get(), get(), &inside)) inside = TRUE;
    if (inside && !process.HasExited()) members.push_back(std::move(process));
  }
  return members;
}

std::vector<ProcessFacts> Job::DescribeWorkers() const {
  std::vector<ProcessFacts> workers;
  for (const Process& member : OpenMembers()) {
    if (!member.IsConsoleHost()) workers.push_back(member.Describe());
  }
  return workers;
}

bool Job::HasWorkers() const {
  const std::vector<DWORD> before = Pids();
  for (const Process& member : Open(before)) {
    if (!member.IsConsoleHost()) return true;
  }
  // One that was listed may have started another and exited before it was opened.
  const std::vector<DWORD> after = Pids();
  return !std::all_of(after.begin(), after.end(), [&](DWORD pid) {
    return std::find(before.begin(), before.end(), pid) != before.end();
  });
}

bool Job::IsEmpty() const {
  const auto accounting = Accounting();
  return accounting && accounting->ActiveProcesses == 0;
}

double Job::CpuMs() const {
  const auto used = Accounting();
  if (!used) return 0;
  return static_cast<double>(used->TotalUserTime.QuadPart + used->TotalKernelTime.QuadPart) / kTicksPerMs;
}

bool Job::StopKillingOnClose() const {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  return SetInformationJobObject(get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

bool Job::PostEventsTo(HANDLE port) const {
  JOBOBJECT_ASSOCIATE_COMPLETION_PORT association{nullptr, port};
  return SetInformationJobObject(get(), JobObjectAssociateCompletionPortInformation, &association,
                                 sizeof association);
}

std::optional<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION> Job::Accounting() const {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION accounting{};
  if (!QueryInformationJobObject(get(), JobObjectBasicAccountingInformation, &accounting, sizeof accounting,
                                 nullptr)) {
    return std::nullopt;
  }
  return accounting;
}

}  // namespace sij
