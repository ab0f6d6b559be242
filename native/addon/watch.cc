#include "watch.h"

#include <sys/wait.h>

#include <csignal>

namespace job {
namespace {

uv_loop_t* loopOf(napi_env env) {
  uv_loop_t* loop = nullptr;
  napi_get_uv_event_loop(env, &loop);
  return loop;
}

// Plain Node-API: a worker can be terminated at any call here, and node-addon-api would make that fatal.
void onReadable(uv_poll_t* handle, int /*status*/, int /*events*/) {
  auto* watch = static_cast<ReadWatch*>(handle->data);
  napi_env env = watch->env;
  napi_handle_scope scope = nullptr;
  if (napi_open_handle_scope(env, &scope) != napi_ok) return;
  napi_value callback = nullptr;
  napi_value result = nullptr;
  napi_get_reference_value(env, watch->callback, &callback);
  watch->calling = true;
  const napi_status status = napi_make_callback(env, watch->context, callback, callback, 0, nullptr, &result);
  watch->calling = false;
  if (uv_is_closing(reinterpret_cast<uv_handle_t*>(handle)) != 0) watch->detach();
  // A listener threw. As from any other event, that is an uncaught exception.
  if (status == napi_pending_exception && napi_get_and_clear_last_exception(env, &result) == napi_ok) {
    napi_fatal_exception(env, result);
  }
  napi_close_handle_scope(env, scope);
}

void onChildSignal(uv_signal_t* handle, int /*signal*/) {
  // Only a look: no status is taken from whoever waits for that child.
  siginfo_t info{};
  if (waitid(P_ALL, 0, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) {
    static_cast<StopWatch*>(handle->data)->onStop();
  }
}

}  // namespace

ReadWatch::Owned ReadWatch::start(int fd, Napi::Function callback) {
  auto made = std::make_unique<ReadWatch>();
  const Napi::Env env = callback.Env();
  if (uv_poll_init(loopOf(env), &made->handle, fd) != 0) return nullptr;
  Owned watch(made.release());
  watch->handle.data = watch.get();
  watch->env = env;
  napi_create_reference(env, callback, 1, &watch->callback);
  napi_async_init(env, callback, Napi::String::New(env, "JOBKEEPER"), &watch->context);
  uv_poll_start(&watch->handle, UV_READABLE, onReadable);
  return watch;
}

void ReadWatch::setEvents(int events) { uv_poll_start(&handle, events, onReadable); }

void ReadWatch::setReferenced(bool referenced) {
  auto* base = reinterpret_cast<uv_handle_t*>(&handle);
  referenced ? uv_ref(base) : uv_unref(base);
}

void ReadWatch::detach() {
  // The context is in use until the callback returns.
  if (calling) return;
  if (context != nullptr) napi_async_destroy(env, std::exchange(context, nullptr));
  if (callback != nullptr) napi_delete_reference(env, std::exchange(callback, nullptr));
}

StopWatch::Owned StopWatch::start(napi_env env, std::function<void()> onStop) {
  auto made = std::make_unique<StopWatch>();
  if (uv_signal_init(loopOf(env), &made->handle) != 0) return nullptr;
  Owned watch(made.release());
  watch->handle.data = watch.get();
  watch->onStop = std::move(onStop);
  uv_signal_start(&watch->handle, onChildSignal, SIGCHLD);
  uv_unref(reinterpret_cast<uv_handle_t*>(&watch->handle));
  return watch;
}

void mendRefusedProcess(napi_env env) {
  uv_handle_t* handle = loopOf(env)->closing_handles;
  if (handle == nullptr || handle->type != UV_PROCESS) return;
  // All of libuv 1.x has this layout, under different declarations.
  struct Entry {
    Entry* next;
    Entry* previous;
  };
  static_assert(sizeof(Entry) == sizeof handle->handle_queue);
  auto* entry = reinterpret_cast<Entry*>(&handle->handle_queue);
  // Taking it out of a list of its own touches nothing else.
  if (entry->next->previous != entry) *entry = {entry, entry};
}

}  // namespace job
