#include <optional>

#include "../common/job.h"
#include "js.h"

namespace sij {
namespace {

// The plain binding behind the public JobObject class.
class JobObject : public Napi::ObjectWrap<JobObject> {
 public:
  explicit JobObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info), job_(Guarded(info.Env(), [] { return Job::Create(false); })) {
    pin_.Hold(this);
  }

  void Assign(const Napi::CallbackInfo& info) {
    Guarded(Env(), [&] {
      const Job& job = Open("AssignProcessToJobObject");
      const DWORD pid = info[0].As<Napi::Number>().Uint32Value();
      const Handle process(OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, FALSE, pid));
      if (!process) {
        const DWORD code = GetLastError();
        throw OsError("OpenProcess", code == ERROR_INVALID_PARAMETER ? ERROR_NOT_FOUND : code);
      }
      Check(AssignProcessToJobObject(job.get(), process.get()), "AssignProcessToJobObject");
    });
  }

  void Terminate(const Napi::CallbackInfo& info) {
    Guarded(Env(), [&] {
      const UINT exit_code = info[0].As<Napi::Number>().Uint32Value();
      Check(TerminateJobObject(Open("TerminateJobObject").get(), exit_code), "TerminateJobObject");
    });
  }

  Napi::Value Pids(const Napi::CallbackInfo&) {
    const std::vector<DWORD> pids = Guarded(Env(), [&] { return Open("QueryInformationJobObject").Pids(); });
    return ToJsArray(Env(), pids, [](DWORD pid) { return pid; });
  }

  void Close(const Napi::CallbackInfo&) {
    job_.reset();
    pin_.Drop();
  }

  void OnEnvironmentEnd() { job_.reset(); }

 private:
  const Job& Open(const char* call) const {
    if (!job_) throw OsError(call, ERROR_INVALID_HANDLE);
    return *job_;
  }

  std::optional<Job> job_;
  Pin<JobObject> pin_;
};

}  // namespace

Napi::Function DefineJobObject(Napi::Env env) {
  return JobObject::DefineClass(env, "JobObject",
                                {
                                    JobObject::InstanceMethod<&JobObject::Assign>("assign"),
                                    JobObject::InstanceMethod<&JobObject::Terminate>("terminate"),
                                    JobObject::InstanceMethod<&JobObject::Pids>("pids"),
                                    JobObject::InstanceMethod<&JobObject::Close>("close"),
                                });
}

}  // namespace sij
