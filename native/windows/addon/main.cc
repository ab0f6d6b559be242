// The addon on Windows; lib/native/windows-addon.ts describes what it exports. It has no process-wide state.
#include "host.h"
#include "js.h"

namespace {

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  exports.Set("JobLink", sij::DefineJobLink(env));
  exports.Set("JobObject", sij::DefineJobObject(env));
  exports.Set("processTable", Napi::Function::New<sij::ProcessTable>(env, "processTable"));
  exports.Set("sharesDescriptors", sij::HostDescriptors().available());
  return exports;
}

}  // namespace

NODE_API_MODULE(spawn_in_job, Init)
