#include "job.h"

#include <algorithm>
#include <cstddef>

namespace job {

OsError Job::create(bool allowBreakaway) {
  if (auto error = handle.take(CreateJobObjectW(nullptr, nullptr), "CreateJobObjectW")) return error;
  // A member that crashes exits at once, as Node's children do, and does not wait behind an error dialog.
  flags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION |
          (allowBreakaway ? JOB_OBJECT_LIMIT_BREAKAWAY_OK : 0);
  return setLimits(flags);
}

OsError Job::setLimits(DWORD wanted, SIZE_T memoryBytes, DWORD processes) const {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = wanted | (memoryBytes > 0 ? JOB_OBJECT_LIMIT_JOB_MEMORY : 0) |
                                            (processes > 0 ? JOB_OBJECT_LIMIT_ACTIVE_PROCESS : 0);
  limits.JobMemoryLimit = memoryBytes;
  limits.BasicLimitInformation.ActiveProcessLimit = processes;
  return set(JobObjectExtendedLimitInformation, limits);
}

std::vector<DWORD> Job::pids() const {
  constexpr size_t kHeader = offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) / sizeof(ULONG_PTR);
  for (size_t room = 64;; room *= 4) {
    std::vector<ULONG_PTR> words(kHeader + room);
    auto* list = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(words.data());
    const auto bytes = static_cast<DWORD>(words.size() * sizeof(ULONG_PTR));
    const BOOL whole =
        QueryInformationJobObject(handle.get(), JobObjectBasicProcessIdList, list, bytes, nullptr);
    if (!whole && GetLastError() == ERROR_MORE_DATA) continue;
    std::vector<DWORD> pids(whole ? list->NumberOfProcessIdsInList : 0);
    for (size_t i = 0; i < pids.size(); i++) pids[i] = static_cast<DWORD>(words[kHeader + i]);
    return pids;
  }
}

std::vector<Process> Job::open(const std::vector<DWORD>& pids) const {
  std::vector<Process> processes;
  for (const DWORD pid : pids) {
    Process process = Process::open(pid);
    BOOL inside = !process.handle && GetLastError() == ERROR_ACCESS_DENIED;
    // Between the listing and the opening, the pid can have passed to a stranger.
    if (process.handle && !IsProcessInJob(process.handle.get(), handle.get(), &inside)) inside = TRUE;
    if (inside && !process.hasExited()) processes.push_back(std::move(process));
  }
  return processes;
}

std::vector<ProcessInfo> Job::members() const {
  std::vector<ProcessInfo> members;
  for (const Process& process : open(pids())) {
    const std::wstring path = process.imagePath();
    if (!isConsoleHost(path)) members.push_back(process.describe(path));
  }
  return members;
}

bool Job::hasMembers() const {
  const std::vector<DWORD> before = pids();
  for (const Process& process : open(before)) {
    if (!isConsoleHost(process.imagePath())) return true;
  }
  // One that was listed may have started another and exited before it was opened.
  const std::vector<DWORD> after = pids();
  return std::any_of(after.begin(), after.end(),
                     [&](DWORD pid) { return std::count(before.begin(), before.end(), pid) == 0; });
}

bool Job::isEmpty() const {
  const auto counted = query<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION>(JobObjectBasicAccountingInformation);
  return counted && counted->ActiveProcesses == 0;
}

int64_t Job::cpuMicros() const {
  const auto used = query<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION>(JobObjectBasicAccountingInformation);
  return used ? (used->TotalUserTime.QuadPart + used->TotalKernelTime.QuadPart) / kTicksPerMicro : 0;
}

int64_t Job::peakCommittedBytes() const {
  const auto limits = query<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>(JobObjectExtendedLimitInformation);
  return limits ? static_cast<int64_t>(limits->PeakJobMemoryUsed) : 0;
}

std::optional<uint64_t> Job::workDone() const {
  const auto counted =
      query<JOBOBJECT_BASIC_AND_IO_ACCOUNTING_INFORMATION>(JobObjectBasicAndIoAccountingInformation);
  if (!counted) return std::nullopt;
  const auto& [basic, io] = *counted;
  return io.ReadOperationCount + io.WriteOperationCount + io.OtherOperationCount +
         basic.TotalUserTime.QuadPart + basic.TotalKernelTime.QuadPart + basic.TotalProcesses +
         (basic.TotalProcesses - basic.ActiveProcesses);
}

}  // namespace job
