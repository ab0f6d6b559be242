#include "watch.h"

#include <atomic>

namespace job {
namespace {

std::atomic<bool> hasLibuv{true};

}  // namespace

Watch::Owned Watch::start(int fd, Napi::Function callback) {
  return usesLibuv() ? watchWithLibuv(fd, callback) : watchWithThread(fd, callback);
}

void Watch::doWithoutLibuv() { hasLibuv = false; }

bool Watch::usesLibuv() { return hasLibuv; }

}  // namespace job
