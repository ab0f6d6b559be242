#include "js.h"

namespace sij {
namespace {

// libuv's name and number. The numbers are fixed on Windows, and not every runtime exports the translation.
struct Errno {
  const char* code;
  int number;
};

Errno Translate(DWORD win32_error) {
  switch (win32_error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_DIRECTORY:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_PATHNAME:
    case ERROR_MOD_NOT_FOUND:
      return {"ENOENT", -4058};
    case ERROR_ACCESS_DENIED:
    case ERROR_PRIVILEGE_NOT_HELD:
      return {"EPERM", -4048};
    case ERROR_ELEVATION_REQUIRED:
    case ERROR_CANT_ACCESS_FILE:
      return {"EACCES", -4092};
    case ERROR_BAD_EXE_FORMAT:
    case ERROR_EXE_MACHINE_TYPE_MISMATCH:
      return {"EFTYPE", -4028};
    case ERROR_FILENAME_EXCED_RANGE:
      return {"ENAMETOOLONG", -4064};
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
      return {"ENOMEM", -4057};
    case ERROR_NOT_ENOUGH_QUOTA:
    case ERROR_NO_SYSTEM_RESOURCES:
      return {"EAGAIN", -4088};
    case ERROR_SHARING_VIOLATION:
    case ERROR_PIPE_BUSY:
      return {"EBUSY", -4082};
    case ERROR_TOO_MANY_OPEN_FILES:
      return {"EMFILE", -4066};
    case ERROR_INVALID_HANDLE:
      return {"EBADF", -4083};
    case ERROR_INVALID_PARAMETER:
      return {"EINVAL", -4071};
    case ERROR_NOT_SUPPORTED:
      return {"ENOTSUP", -4049};
    case ERROR_NOT_FOUND:
      return {"ESRCH", -4040};
    case ERROR_TIMEOUT:
      return {"ETIMEDOUT", -4039};
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
      return {"EPIPE", -4047};
    default:
      return {"UNKNOWN", -4094};
  }
}

}  // namespace

Napi::Error ToJsError(Napi::Env env, const OsError& error) {
  const Errno translated = Translate(error.code());
  Napi::Error thrown = Napi::Error::New(env, std::string(error.what()) + ' ' + translated.code);
  thrown.Set("code", translated.code);
  thrown.Set("errno", Napi::Number::New(env, translated.number));
  thrown.Set("syscall", error.what());
  thrown.Set("win32Error", Napi::Number::New(env, error.code()));
  return thrown;
}

std::wstring ToWide(Napi::Value string) {
  const std::u16string units = string.As<Napi::String>().Utf16Value();
  return {units.begin(), units.end()};
}

Napi::String ToJs(Napi::Env env, const std::wstring& text) {
  return Napi::String::New(env, std::u16string(text.begin(), text.end()));
}

Napi::Object ToJs(Napi::Env env, const ProcessFacts& process) {
  Napi::Object member = Napi::Object::New(env);
  member.Set("pid", process.pid);
  member.Set("ppid", process.ppid);
  member.Set("name", ToJs(env, process.name));
  member.Set("residentBytes", process.resident_bytes);
  member.Set("cpuMs", process.cpu_ms);
  return member;
}

}  // namespace sij
