#include "channel.h"

#include <cstddef>

#include "../common/host.h"

namespace job {
namespace {

// A `uv_pipe_t` as uv/win.h lays it out on x64 and arm64, which libuv keeps through all of version 1. No call
// sets `ipc_remote_pid`.
struct UvPipe {
  char handle[16];
  int type;
  char stream[252];
  int ipc;
  char connection[204];
  DWORD remotePid;
  char rest[92];
};
static_assert(offsetof(UvPipe, ipc) == 272 && offsetof(UvPipe, remotePid) == 480 && sizeof(UvPipe) == 576);
constexpr int kUvNamedPipe = 7;

struct Redirection {
  DWORD from;
  DWORD to;
};

void redirectIfCarried(UvPipe* pipe, const Redirection* redirection) {
  if (pipe->type == kUvNamedPipe && pipe->ipc == 1 && pipe->remotePid == redirection->from)
    pipe->remotePid = redirection->to;
}

}  // namespace

void redirectChannel(napi_env env, DWORD carrier, DWORD root) {
  auto* walk = hostFunction<void(uv_loop_s*, decltype(&redirectIfCarried), const Redirection*)>("uv_walk");
  auto* sizeOf = hostFunction<size_t(int)>("uv_handle_size");
  uv_loop_s* loop = nullptr;
  if (!walk || !sizeOf || sizeOf(kUvNamedPipe) != sizeof(UvPipe)) return;
  const Redirection redirection{carrier, root};
  if (napi_get_uv_event_loop(env, &loop) == napi_ok) walk(loop, redirectIfCarried, &redirection);
}

}  // namespace job
