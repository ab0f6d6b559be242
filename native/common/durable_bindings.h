// The calls behind durable jobs that every system has; lib/addon/durable-addon.ts describes them.
#pragma once

#include "bind.h"

namespace job {

// `File` owns a descriptor or a handle. `lock` opens and locks a file, and leaves it closed if somebody else
// holds it. What JavaScript has not let go of is closed when its thread ends, as it would be with a process.
template <typename File>
Numbered<File>& exportLocks(Napi::Object exports, OsError (*lock)(File&, const std::string&, bool)) {
  auto* held = new Numbered<File>{{"lock", EINVAL}};
  napi_add_env_cleanup_hook(
      exports.Env(), [](void* owned) { delete static_cast<Numbered<File>*>(owned); }, held);
  const auto lockFile = [lock](Numbered<File>& locks, const std::string& path,
                               bool exclusive) -> Result<int> {
    File file;
    if (auto error = lock(file, path, exclusive)) return error;
    if (!file) return 0;
    const int id = locks.unusedNumber();
    locks.entries[id] = std::move(file);
    return id;
  };
  exportFunction(exports, "lockFile", lockFile, held);
  exportFunction(
      exports, "letGo", [](Numbered<File>& locks, int id) { locks.entries.erase(id); }, held);
  return *held;
}

}  // namespace job
