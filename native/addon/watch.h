// The addon's only use of libuv. Runtimes without it never get here.
#pragma once

#include <napi.h>
#include <uv.h>

#include <functional>
#include <memory>

namespace job {

// libuv needs a handle's memory until its loop has finished closing it.
template <typename Owner>
struct CloseThenDelete {
  void operator()(Owner* owner) const {
    uv_close(reinterpret_cast<uv_handle_t*>(&owner->handle),
             [](uv_handle_t* handle) { delete static_cast<Owner*>(handle->data); });
  }
};

// Calls JavaScript whenever a descriptor is readable. It must be destroyed before the descriptor is closed.
struct ReadWatch {
  using Owned = std::unique_ptr<ReadWatch, CloseThenDelete<ReadWatch>>;
  static Owned start(int fd, Napi::Function callback);
  // Other libuv events in place of UV_READABLE. With none it neither calls nor holds the loop.
  void setEvents(int events);
  void setReferenced(bool referenced);
  // Lets go of JavaScript, which may be gone by the time that libuv frees the watch.
  void detach();

  uv_poll_t handle{};
  napi_env env = nullptr;
  napi_ref callback = nullptr;
  napi_async_context context = nullptr;
  bool calling = false;
};

// Calls back when any child of the process has stopped. It shares libuv's SIGCHLD handling with
// `child_process`, and does not keep the loop alive.
struct StopWatch {
  using Owned = std::unique_ptr<StopWatch, CloseThenDelete<StopWatch>>;
  static Owned start(napi_env env, std::function<void()> onStop);

  uv_signal_t handle{};
  std::function<void()> onStop;
};

// For just after `uv_close` of a process that `uv_spawn` refused. libuv 1.52 has taken it out of the loop's
// list of handles by then, and would do so again when the close ends, through neighbours that may be freed.
void mendRefusedProcess(napi_env env);

}  // namespace job
