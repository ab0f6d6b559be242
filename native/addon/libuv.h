// The addon's only use of libuv. Runtimes without it never get here.
#pragma once

#include <napi.h>
#include <uv.h>

#include <functional>
#include <memory>

namespace job {

// Calls back at each SIGCHLD. It shares libuv's handler with `child_process`, and does not keep the loop
// alive.
struct ChildWatch {
  struct Closer {
    void operator()(ChildWatch* watch) const;
  };
  using Owned = std::unique_ptr<ChildWatch, Closer>;
  static Owned start(napi_env env, std::function<void()> onChange);

  uv_signal_t handle{};
  std::function<void()> onChange;
};

// For just after `uv_close` of a process that `uv_spawn` refused. libuv 1.52 has taken it out of the loop's
// list of handles by then, and would do so again when the close ends, through neighbours that may be freed.
void mendRefusedProcess(napi_env env);

}  // namespace job
