#pragma once

#include <napi.h>

#include <memory>

namespace job {

// Calls JavaScript whenever a descriptor is ready; at first, to be read. It makes the descriptor
// non-blocking, and must be destroyed before that is closed.
class Watch {
 public:
  struct Closer {
    void operator()(Watch* watch) const { watch->close(); }
  };
  using Owned = std::unique_ptr<Watch, Closer>;

  // Null if it fails.
  static Owned start(int fd, Napi::Function callback);
  // Bun and Deno have no libuv, so there a thread does the waiting.
  static void doWithoutLibuv();
  static bool usesLibuv();

  Watch() = default;
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  virtual ~Watch() = default;

  // With neither it does not call, and does not hold the event loop.
  virtual void setEvents(bool reading, bool writing) = 0;
  virtual void setReferenced(bool referenced) = 0;
  // Calls JavaScript now, unless that is under way. The watch may be gone afterwards.
  virtual void callNow() {}

 protected:
  // Lets go of JavaScript at once, and frees the watch when that is safe. The callback itself may call it.
  virtual void close() = 0;
};

Watch::Owned watchWithLibuv(int fd, Napi::Function callback);
Watch::Owned watchWithThread(int fd, Napi::Function callback);

}  // namespace job
