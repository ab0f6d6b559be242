// Watches for runtimes without libuv. One thread for each JavaScript environment polls, and calls back
// through a thread-safe function.
#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <tuple>

#include "../posix/os.h"
#include "thread.h"
#include "watch.h"

namespace job {
namespace {

class Poller {
 public:
  struct Wanted {
    int fd = -1;
    napi_ref callback = nullptr;
    short events = POLLIN;
    bool referenced = true;
    // Found ready, and not polled again until JavaScript has been called.
    bool queued = false;
  };

  // Null if it fails. It is never freed: its thread, and watches that close late, outlast the environment.
  static Poller* of(napi_env env) {
    void* known = nullptr;
    napi_get_instance_data(env, &known);
    if (known != nullptr) return static_cast<Poller*>(known);
    auto poller = std::make_unique<Poller>();
    if (!poller->start(env)) return nullptr;
    napi_set_instance_data(env, poller.get(), nullptr, nullptr);
    return poller.release();
  }

  uintptr_t add(int fd, Napi::Function callback) {
    Wanted wanted{fd};
    napi_create_reference(env_, callback, 1, &wanted.callback);
    change([&] { wanted_[++lastId_] = wanted; });
    return lastId_;
  }

  template <typename Change>
  void update(uintptr_t id, Change changeOne) {
    change([&] {
      if (const auto found = wanted_.find(id); found != wanted_.end()) changeOne(found->second);
    });
  }

  void remove(uintptr_t id) {
    update(id, [this](Wanted& wanted) { napi_delete_reference(env_, wanted.callback); });
    change([&] { wanted_.erase(id); });
  }

 private:
  // Unlike the standard one, it needs nothing of the C++ library.
  struct Mutex {
    pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
    void lock() { pthread_mutex_lock(&plain); }
    void unlock() { pthread_mutex_unlock(&plain); }
  };

  bool start(napi_env env) {
    auto alarm = os::openPipe();
    if (!alarm) return false;
    alarm_ = std::move(*alarm);
    for (const Descriptor& end : alarm_) fcntl(end.get(), F_SETFL, O_NONBLOCK);
    env_ = env;
    if (napi_create_threadsafe_function(env, nullptr, nullptr, Napi::String::New(env, "JOBKEEPER"), 0, 1,
                                        nullptr, nullptr, this, onReady, &function_) != napi_ok) {
      return false;
    }
    napi_unref_threadsafe_function(env, function_);
    // Hooks run in reverse order, so this one before the runtime's own, which frees the function.
    return startThread(run, this) && napi_add_env_cleanup_hook(env, onEnd, this) == napi_ok;
  }

  // Only on the JavaScript thread.
  template <typename Change>
  void change(Change apply) {
    const std::lock_guard lock(mutex_);
    apply();
    std::ignore = write(alarm_[1].get(), "", 1);
    const bool holds = std::any_of(wanted_.begin(), wanted_.end(), [](const auto& each) {
      return each.second.referenced && each.second.events != 0;
    });
    if (function_ == nullptr || std::exchange(holdsLoop_, holds) == holds) return;
    holds ? napi_ref_threadsafe_function(env_, function_) : napi_unref_threadsafe_function(env_, function_);
  }

  static void onEnd(void* self) {
    Poller& poller = *static_cast<Poller*>(self);
    poller.change([&] { poller.function_ = nullptr; });
  }

  static void onReady(napi_env env, napi_value /*none*/, void* context, void* data) {
    if (env == nullptr) return;
    Poller& poller = *static_cast<Poller*>(context);
    const auto id = reinterpret_cast<uintptr_t>(data);
    // Only this thread adds and removes.
    const auto found = poller.wanted_.find(id);
    if (found == poller.wanted_.end()) return;
    napi_value function = nullptr;
    napi_value result = nullptr;
    napi_get_reference_value(env, found->second.callback, &function);
    const bool threw = napi_call_function(env, function, function, 0, nullptr, &result) != napi_ok &&
                       napi_get_and_clear_last_exception(env, &result) == napi_ok;
    poller.update(id, [](Wanted& wanted) { wanted.queued = false; });
    if (threw) napi_fatal_exception(env, result);
  }

  static void* run(void* self) {
    Poller& poller = *static_cast<Poller*>(self);
    std::vector<pollfd> fds;
    std::vector<uintptr_t> ids;
    while (poller.listWanted(fds, ids)) {
      poll(fds.data(), static_cast<nfds_t>(fds.size()), -1);
      std::array<char, 256> rings{};
      std::ignore = read(fds[0].fd, rings.data(), rings.size());
      poller.queueReady(fds, ids);
    }
    return nullptr;
  }

  // The alarm comes first. False once the environment has ended.
  bool listWanted(std::vector<pollfd>& fds, std::vector<uintptr_t>& ids) {
    const std::lock_guard lock(mutex_);
    if (function_ == nullptr) alarm_ = {};
    fds = {{alarm_[0].get(), POLLIN, 0}};
    ids = {0};
    for (const auto& [id, wanted] : wanted_) {
      if (wanted.queued || wanted.events == 0) continue;
      fds.push_back({wanted.fd, wanted.events, 0});
      ids.push_back(id);
    }
    return function_ != nullptr;
  }

  void queueReady(const std::vector<pollfd>& fds, const std::vector<uintptr_t>& ids) {
    const std::lock_guard lock(mutex_);
    for (size_t index = 1; index < fds.size() && function_ != nullptr; index++) {
      const auto found = wanted_.find(ids[index]);
      if (fds[index].revents == 0 || found == wanted_.end()) continue;
      found->second.queued = true;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the pointer only carries the number
      napi_call_threadsafe_function(function_, reinterpret_cast<void*>(ids[index]), napi_tsfn_nonblocking);
    }
  }

  Mutex mutex_;
  std::map<uintptr_t, Wanted> wanted_;
  uintptr_t lastId_ = 0;
  Pair alarm_;
  napi_env env_ = nullptr;
  napi_threadsafe_function function_ = nullptr;
  bool holdsLoop_ = false;
};

class ThreadWatch final : public Watch {
 public:
  ThreadWatch(Poller* poller, int fd, Napi::Function callback)
      : poller_(poller), id_(poller_->add(fd, callback)) {}

  void setEvents(bool reading, bool writing) override {
    const auto events = static_cast<short>((reading ? POLLIN : 0) | (writing ? POLLOUT : 0));
    poller_->update(id_, [events](Poller::Wanted& wanted) { wanted.events = events; });
  }

  void setReferenced(bool referenced) override {
    poller_->update(id_, [referenced](Poller::Wanted& wanted) { wanted.referenced = referenced; });
  }

 private:
  void close() override {
    poller_->remove(id_);
    delete this;
  }

  Poller* poller_;
  uintptr_t id_;
};

}  // namespace

Watch::Owned watchWithThread(int fd, Napi::Function callback) {
  Poller* poller = Poller::of(callback.Env());
  if (poller == nullptr || fcntl(fd, F_SETFL, O_NONBLOCK) != 0) return nullptr;
  return Watch::Owned(new ThreadWatch(poller, fd, callback));
}

}  // namespace job
