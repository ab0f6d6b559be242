#include "libuv.h"

#include <csignal>

#include "watch.h"

namespace job {

uv_loop_t* loopOf(napi_env env) {
  uv_loop_t* loop = nullptr;
  napi_get_uv_event_loop(env, &loop);
  return loop;
}

namespace {

// libuv needs a handle's memory until its loop has finished closing it.
template <typename Owner>
void closeThenDelete(Owner* owner) {
  uv_close(reinterpret_cast<uv_handle_t*>(&owner->handle),
           [](uv_handle_t* handle) { delete static_cast<Owner*>(handle->data); });
}

// Plain Node-API: a worker can be terminated at any call here, and node-addon-api would make that fatal.
struct PollWatch final : Watch {
  void setEvents(bool reading, bool writing) override {
    uv_poll_start(&handle, (reading ? UV_READABLE : 0) | (writing ? UV_WRITABLE : 0),
                  [](uv_poll_t* ready, int, int) { static_cast<PollWatch*>(ready->data)->call(); });
  }

  void setReferenced(bool referenced) override { referenced ? uv_ref(base()) : uv_unref(base()); }

  void callNow() override {
    if (!calling) call();
  }

  void close() override {
    // The context is in use until the callback returns.
    if (!calling) detach();
    closeThenDelete(this);
  }

  uv_handle_t* base() { return reinterpret_cast<uv_handle_t*>(&handle); }

  void detach() const {
    if (context != nullptr) napi_async_destroy(env, context);
    if (callback != nullptr) napi_delete_reference(env, callback);
  }

  void call() {
    napi_handle_scope scope = nullptr;
    if (napi_open_handle_scope(env, &scope) != napi_ok) return;
    napi_value function = nullptr;
    napi_value result = nullptr;
    napi_get_reference_value(env, callback, &function);
    calling = true;
    const napi_status status = napi_make_callback(env, context, function, function, 0, nullptr, &result);
    calling = false;
    if (uv_is_closing(base()) != 0) detach();
    // A listener threw. As from any other event, that is an uncaught exception.
    if (status == napi_pending_exception && napi_get_and_clear_last_exception(env, &result) == napi_ok) {
      napi_fatal_exception(env, result);
    }
    napi_close_handle_scope(env, scope);
  }

  uv_poll_t handle{};
  napi_env env = nullptr;
  napi_ref callback = nullptr;
  napi_async_context context = nullptr;
  bool calling = false;
};

}  // namespace

Watch::Owned watchWithLibuv(int fd, Napi::Function callback) {
  auto watch = std::make_unique<PollWatch>();
  const Napi::Env env = callback.Env();
  if (uv_poll_init(loopOf(env), &watch->handle, fd) != 0) return nullptr;
  watch->handle.data = watch.get();
  watch->env = env;
  napi_create_reference(env, callback, 1, &watch->callback);
  napi_async_init(env, callback, Napi::String::New(env, "JOBKEEPER"), &watch->context);
  watch->setEvents(true, false);
  return Watch::Owned(watch.release());
}

void ChildWatch::Closer::operator()(ChildWatch* watch) const { closeThenDelete(watch); }

ChildWatch::Owned ChildWatch::start(napi_env env, std::function<void()> onChange) {
  auto made = std::make_unique<ChildWatch>();
  if (uv_signal_init(loopOf(env), &made->handle) != 0) return nullptr;
  Owned watch(made.release());
  watch->handle.data = watch.get();
  watch->onChange = std::move(onChange);
  const auto onSignal = [](uv_signal_t* handle, int) { static_cast<ChildWatch*>(handle->data)->onChange(); };
  uv_signal_start(&watch->handle, onSignal, SIGCHLD);
  uv_unref(reinterpret_cast<uv_handle_t*>(&watch->handle));
  return watch;
}

}  // namespace job
