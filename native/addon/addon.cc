#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "../common/inspect_bindings.h"
#include "support.h"

namespace job {
namespace {

const char* codeOf(int error) {
  constexpr std::pair<int, const char*> kCodes[] = {
      {EACCES, "EACCES"}, {EAGAIN, "EAGAIN"},   {EBADF, "EBADF"},   {ECHILD, "ECHILD"},   {EINVAL, "EINVAL"},
      {EMFILE, "EMFILE"}, {ENFILE, "ENFILE"},   {ENOENT, "ENOENT"}, {ENOEXEC, "ENOEXEC"}, {ENOMEM, "ENOMEM"},
      {ENOSYS, "ENOSYS"}, {ENOTSUP, "ENOTSUP"}, {EPERM, "EPERM"},   {ESRCH, "ESRCH"},
  };
  for (const auto& [number, code] : kCodes) {
    if (number == error) return code;
  }
  return "UNKNOWN";
}

Napi::Object initialize(Napi::Env /*env*/, Napi::Object exports) {
  exportProcessBindings(exports);
  exportHostBindings(exports);
  exportKeeperBindings(exports);
  exportInspectBindings(exports);
  exportDescriptorBindings(exports);
  exportTerminalBindings(exports);
  exportActivityBindings(exports);
  exportInputBindings(exports);
  exportDurableBindings(exports);
  return exports;
}

}  // namespace

Napi::Error toJsError(Napi::Env env, OsError error) {
  const char* code = codeOf(error.code);
  Napi::Error made =
      Napi::Error::New(env, std::string(error.call) + " " + code + ": " + strerror(error.code));
  made.Set("code", code);
  made.Set("errno", Napi::Number::New(env, -error.code));
  return made;
}

NODE_API_MODULE(spawn_in_job, initialize)

}  // namespace job
