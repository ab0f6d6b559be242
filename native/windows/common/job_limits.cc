#include "job_limits.h"

#include <algorithm>

namespace job {
namespace {

using ending::Amounts;
using ending::Event;
using ending::Limit;

// The kernel counts console hosts too, and each member can have one.
constexpr double kProcessesPerMember = 2;
// A job inside this one posts its refusals here as well, so one counts only if this job was near its limit.
constexpr double kNear = 0.875;

// One whose program is not loaded yet has no name, and may turn out to be a console host.
double countOf(const std::vector<ProcessInfo>& members) {
  const auto isNamed = [](const ProcessInfo& member) { return !member.name.empty(); };
  return static_cast<double>(std::count_if(members.begin(), members.end(), isNamed));
}

double threadCpuMs() {
  FILETIME start{}, end{}, kernel{}, user{};
  GetThreadTimes(GetCurrentThread(), &start, &end, &kernel, &user);
  return static_cast<double>(microsOf(kernel) + microsOf(user)) / 1000;
}

}  // namespace

// CPU time is left to sampling, since the kernel's limit on it leaves out system time.
OsError Limits::impose(const Job& job, ending::Plan& plan) {
  if (amountOf(Limit::kCpuMs, plan.limits) > 0)
    plan.cores = std::max<DWORD>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
  const double memory = amountOf(Limit::kMemoryBytes, plan.limits);
  const double processes = amountOf(Limit::kProcesses, plan.limits);
  if (memory == 0 && processes == 0) return {};

  if (auto error =
          port_.take(CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 1), "CreateIoCompletionPort"))
    return error;
  const JOBOBJECT_ASSOCIATE_COMPLETION_PORT association{nullptr, port_.get()};
  if (auto error = job.set(JobObjectAssociateCompletionPortInformation, association)) return error;
  return job.setLimits(job.flags, static_cast<SIZE_T>(memory),
                       static_cast<DWORD>(processes * kProcessesPerMember));
}

std::optional<Event> Limits::refusal(const Job& job, const Amounts& limits) {
  DWORD message = 0;
  ULONG_PTR key = 0;
  OVERLAPPED* pid = nullptr;
  while (port_ && GetQueuedCompletionStatus(port_.get(), &message, &key, &pid, 0)) {
    const bool ofMemory = message == JOB_OBJECT_MSG_JOB_MEMORY_LIMIT;
    if (!ofMemory && message != JOB_OBJECT_MSG_ACTIVE_PROCESS_LIMIT) continue;
    Event refused{Event::Type::kRefused};
    refused.limit = ofMemory ? Limit::kMemoryBytes : Limit::kProcesses;
    refused.used = {static_cast<double>(job.peakCommittedBytes()), countOf(job.members()), 0};
    const double most = amountOf(refused.limit, limits);
    if (most > 0 && amountOf(refused.limit, refused.used) >= most * (ofMemory ? kNear : 1)) return refused;
  }
  return std::nullopt;
}

Event Limits::sample(const Job& job, const Amounts& limits) {
  if (const auto refused = refusal(job, limits)) return *refused;
  const double before = threadCpuMs();
  const std::vector<ProcessInfo> members = job.members();
  // Where the job keeps no account, its members' own figures stand in.
  int64_t memory = job.peakCommittedBytes();
  if (memory == 0) {
    for (const ProcessInfo& member : members) memory += member.residentBytes;
  }
  const int64_t cpuMicros = std::max(job.cpuMicros(), tally_.add(members));
  Event sampled{Event::Type::kSampled};
  sampled.used = {static_cast<double>(memory), countOf(members), static_cast<double>(cpuMicros) / 1000};
  sampled.costMs = threadCpuMs() - before;
  return sampled;
}

}  // namespace job
