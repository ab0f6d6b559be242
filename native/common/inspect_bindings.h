// The calls behind `job.ports()` and `job.members({ argv })`; lib/addon/inspector.ts describes them.
#pragma once

#include <algorithm>

#include "bind.h"
#include "inspect.h"

namespace job {

inline Napi::Value toJs(Napi::Env env, const Listener& listener) {
  const auto& [address, ipv6, port] = listener.endpoint;
  Napi::Object row = Napi::Object::New(env);
  row.Set("port", port);
  row.Set("address", toJs(env, std::vector<int>(address.begin(), address.begin() + (ipv6 ? 16 : 4))));
  row.Set("pid", listener.pid);
  row.Set("isolated", listener.isolated);
  return row;
}

inline Result<std::vector<std::optional<Argv>>> argvOf(const std::vector<int>& pids) {
  if (auto error = os::checkInspectable()) return error;
  std::vector<std::optional<Argv>> all(pids.size());
  std::transform(pids.begin(), pids.end(), all.begin(), os::readArgv);
  return all;
}

inline Result<Napi::Object> listenersOf(const std::vector<int>& pids, Napi::Env env) {
  Listeners listeners;
  if (auto error = os::checkInspectable()) return error;
  if (auto error = os::readListeners(pids, listeners)) return error;
  Napi::Object result = Napi::Object::New(env);
  result.Set("found", toJs(env, listeners.found));
  result.Set("hidden", toJs(env, listeners.hidden));
  return result;
}

inline void exportInspectBindings(Napi::Object exports) {
  exportFunction(exports, "argvOf", argvOf);
  exportFunction(exports, "listenersOf", listenersOf);
}

}  // namespace job
