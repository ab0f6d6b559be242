// Values on their way from and to JavaScript, for the addon of every system.
#pragma once

#include <napi.h>

#include <optional>
#include <variant>
#include <vector>

#include "os_error.h"
#include "process_info.h"

namespace job {

// Those of a Buffer, in place.
struct Bytes {
  char* data;
  size_t size;
};

// In a worker that is being terminated a conversion such as `ToBoolean` fails, and using its result aborts
// the process. This converts nothing: the facade has checked its arguments. No call takes -1 for a pid or
// descriptor, and a text, an Int32Array or a Buffer that cannot be read is empty.
template <typename Type>
Type fromJs(Napi::Value value) {
  if constexpr (std::is_same_v<Type, bool>) {
    return value.IsBoolean() && value.As<Napi::Boolean>().Value();
  } else if constexpr (std::is_integral_v<Type>) {
    return static_cast<Type>(value.IsNumber() ? value.As<Napi::Number>().Int64Value() : -1);
  } else if constexpr (std::is_same_v<Type, std::string>) {
    return value.IsString() ? value.As<Napi::String>().Utf8Value() : "";
  } else if constexpr (std::is_same_v<Type, std::vector<int>>) {
    if (!value.IsTypedArray() || value.As<Napi::TypedArray>().TypedArrayType() != napi_int32_array) return {};
    const auto numbers = value.As<Napi::Int32Array>();
    return Type(numbers.Data(), numbers.Data() + numbers.ElementLength());
  } else if constexpr (std::is_same_v<Type, Bytes>) {
    void* data = nullptr;
    size_t size = 0;
    if (napi_get_buffer_info(value.Env(), value, &data, &size) != napi_ok) return {};
    return {static_cast<char*>(data), size};
  } else if constexpr (std::is_same_v<Type, Napi::Env>) {
    return value.Env();
  } else {
    return value.As<Type>();
  }
}

// Each system's addon defines this: an error with libuv's `code` and `errno` for one of the system's own.
Napi::Error toJsError(Napi::Env env, OsError error);

// Throws `error`, unless it is empty, shaped as Node's own calls shape theirs.
inline Napi::Value toJs(Napi::Env env, OsError error) {
  if (!error) return env.Undefined();
  const Napi::Error thrown = toJsError(env, error);
  thrown.Set("syscall", error.call);
  thrown.ThrowAsJavaScriptException();
  return env.Undefined();
}

template <typename Value>
Napi::Value toJs(Napi::Env env, const Value& value) {
  return Napi::Value::From(env, value);
}

template <typename Value>
Napi::Value toJs(Napi::Env env, const std::optional<Value>& value);

template <typename Item>
Napi::Value toJs(Napi::Env env, const std::vector<Item>& items) {
  Napi::Array array = Napi::Array::New(env, items.size());
  for (uint32_t index = 0; index < items.size(); index++) array.Set(index, toJs(env, items[index]));
  return array;
}

template <typename Value>
Napi::Value toJs(Napi::Env env, const std::optional<Value>& value) {
  return value ? toJs(env, *value) : env.Undefined();
}

template <typename Value>
using Result = std::variant<Value, OsError>;

template <typename Value>
Napi::Value toJs(Napi::Env env, const Result<Value>& result) {
  const auto* error = std::get_if<OsError>(&result);
  return error ? toJs(env, *error) : toJs(env, *std::get_if<Value>(&result));
}

inline Napi::Object toMember(Napi::Env env, const ProcessInfo& process) {
  Napi::Object member = Napi::Object::New(env);
  member.Set("pid", process.pid);
  member.Set("ppid", process.ppid);
  member.Set("name", process.name);
  member.Set("residentBytes", process.residentBytes);
  member.Set("cpuMs", static_cast<double>(process.cpuMicros) / 1000);
  return member;
}

// A row of the process table.
inline Napi::Value toJs(Napi::Env env, const ProcessInfo& process) {
  Napi::Object row = toMember(env, process);
  row.Set("pgid", process.pgid);
  row.Set("sid", process.sid);
  row.Set("state", std::string(1, process.state));
  row.Set("threads", process.threads);
  row.Set("startTime", process.startTime);
  return row;
}

}  // namespace job
