// What each start needs to know of its host, at a fraction of the cost of `process.env` and `fs`. These need
// libuv.
#include <dlfcn.h>
#include <fcntl.h>

#include <cerrno>
#include <string_view>
#include <unordered_set>

#include "../posix/descriptor.h"
#include "libuv.h"
#include "support.h"

namespace job {
namespace {

// Node holds this while any thread changes the environment, which can move the list. A `node::Mutex` is a
// `uv_mutex_t` and nothing more.
uv_mutex_t* environmentLock() {
  static void* const lock = dlsym(RTLD_DEFAULT, "_ZN4node11per_process13env_var_mutexE");
  return static_cast<uv_mutex_t*>(lock);
}

// A worker's `process.env` is as a rule its own.
bool readsEnviron(Napi::Env env) { return environmentLock() != nullptr && loopOf(env) == uv_default_loop(); }

Result<std::string> environFields() {
  if (environmentLock() == nullptr) return OsError{"uv_os_environ", ENOTSUP};
  uv_env_item_t* items = nullptr;
  int count = 0;
  uv_mutex_lock(environmentLock());
  const int error = uv_os_environ(&items, &count);
  uv_mutex_unlock(environmentLock());
  if (error != 0) return OsError{"uv_os_environ", -error};
  std::string fields;
  // Of a name that is there twice `getenv` gives the first value, and a shell would take the last.
  std::unordered_set<std::string_view> names{""};
  for (const uv_env_item_t* item = items; item != items + count; item++) {
    if (names.insert(item->name).second)
      fields.append("env=").append(item->name).append("=").append(item->value).push_back('\0');
  }
  uv_os_free_environ(items, count);
  return fields;
}

// Package managers give every file the same modification time, and a new file can get a freed inode's number.
std::optional<std::string> identityOf(const std::string& path) {
  uv_fs_t request{};
  const int error = uv_fs_stat(nullptr, &request, path.c_str(), nullptr);
  const uv_stat_t stats = request.statbuf;
  uv_fs_req_cleanup(&request);
  if (error != 0) return std::nullopt;
  std::string identity = std::to_string(stats.st_ino) + ' ' + std::to_string(stats.st_size);
  for (const uv_timespec_t& time : {stats.st_mtim, stats.st_birthtim})
    identity += ' ' + std::to_string(time.tv_sec) + '.' + std::to_string(time.tv_nsec);
  return identity;
}

Napi::Value bytesOf(const std::string& path, Napi::Env env) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = file ? lseek(file.get(), 0, SEEK_END) : -1;
  void* data = nullptr;
  napi_value bytes = nullptr;
  if (size < 0 || napi_create_buffer(env, static_cast<size_t>(size), &data, &bytes) != napi_ok)
    return env.Undefined();
  for (off_t done = 0; done < size;) {
    const ssize_t count =
        pread(file.get(), static_cast<char*>(data) + done, static_cast<size_t>(size - done), done);
    if (count <= 0) return env.Undefined();
    done += count;
  }
  return {env, bytes};
}

}  // namespace

void exportHostBindings(Napi::Object exports) {
  exportFunction(exports, "readsEnviron", readsEnviron);
  exportFunction(exports, "environFields", environFields);
  exportFunction(exports, "identityOf", identityOf);
  exportFunction(exports, "bytesOf", bytesOf);
}

}  // namespace job
