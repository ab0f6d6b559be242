// The addon's use of libuv. Runtimes without it never get here.
#pragma once

#include <napi.h>
#include <uv.h>

#include <functional>
#include <memory>

namespace job {

uv_loop_t* loopOf(napi_env env);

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

}  // namespace job
