// The calls behind the public `JobObject`. Each stays open until it is closed or its thread ends.
#include "../common/job.h"
#include "support.h"

namespace job {
namespace {

using JobObjects = Numbered<Job>;

Result<int> openJobObject(JobObjects& jobs) {
  Job job;
  if (auto error = job.create(false)) return error;
  const int id = jobs.unusedNumber();
  jobs.entries[id] = std::move(job);
  return id;
}

OsError assignToJobObject(Job& job, DWORD pid) {
  Handle process;
  OsError error = process.take(OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, FALSE, pid), "OpenProcess");
  if (error.code == ERROR_INVALID_PARAMETER) error.code = ERROR_NOT_FOUND;
  return error ? error : job.assign(process);
}

}  // namespace

void exportJobObjectBindings(Napi::Object exports) {
  auto* jobs = new JobObjects{{"JobObject", ERROR_INVALID_HANDLE}};
  const auto closeAll = [](void* owned) { delete static_cast<JobObjects*>(owned); };
  napi_add_env_cleanup_hook(exports.Env(), closeAll, jobs);
  exportFunction(exports, "openJobObject", openJobObject, jobs);
  exportFunction(exports, "closeJobObject", [jobs](int id) { jobs->entries.erase(id); });
  jobs->exportMethod(exports, "assignToJobObject", assignToJobObject);
  jobs->exportMethod(exports, "terminateJobObject", [](Job& job, UINT code) { return job.terminate(code); });
  jobs->exportMethod(exports, "pidsInJobObject", [](Job& job) { return job.pids(); });
}

}  // namespace job
