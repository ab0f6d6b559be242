// Pseudo-terminals, which JavaScript names by their master's descriptor. libuv's own streams do not fit one:
// they write to a master blocking, and take its hang-up for the end while output is still unread.
#include <termios.h>

#include "pty.h"
#include "support.h"
#include "watch.h"

namespace job {
namespace {

struct WatchedPty : Pty {
  // Destroyed before the master is closed.
  ReadWatch::Owned watch;

  void release() {
    watch->detach();
    watch.reset();
    // First, since on macOS the slave's last close waits for a master that is open to read.
    master.reset();
  }
};

// Of one JavaScript environment.
using Ptys = Numbered<WatchedPty>;

Result<std::vector<int>> openPty(Ptys& ptys, int columns, int rows, Napi::Function onReady) {
  WatchedPty pty;
  if (auto error = pty.open(columns, rows)) return error;
  std::vector<int> ends{pty.master.get(), pty.slave.get()};
  pty.watch = ReadWatch::start(ends[0], onReady);
  if (!pty.watch) return OsError{"uv_poll_init", EINVAL};
  ptys.entries[ends[0]] = std::move(pty);
  return ends;
}

OsError closePty(Ptys& ptys, int master) {
  auto closing = ptys.entries.extract(master);
  if (!closing) return ptys.unknown;
  closing.mapped().release();
  return {};
}

void watchPty(WatchedPty& pty, bool reading, bool writing) {
  pty.watch->setEvents((reading ? UV_READABLE : 0) | (writing ? UV_WRITABLE : 0));
}

void passOutputThrough(int fd) {
  termios modes{};
  if (tcgetattr(fd, &modes) != 0) return;
  modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);
  tcsetattr(fd, TCSANOW, &modes);
}

void closeAllPtys(void* owned) {
  const std::unique_ptr<Ptys> ptys(static_cast<Ptys*>(owned));
  for (auto& [master, pty] : ptys->entries) pty.release();
}

}  // namespace

void exportPtyBindings(Napi::Object exports) {
  auto* ptys = new Ptys{{"pty", EBADF}};
  napi_add_env_cleanup_hook(exports.Env(), closeAllPtys, ptys);
  exportFunction(exports, "openPty", openPty, ptys);
  exportFunction(exports, "closePty", closePty, ptys);
  exportFunction(exports, "passOutputThrough", passOutputThrough);

  const auto method = [&](const char* name, auto function) { ptys->exportMethod(exports, name, function); };
  method("watchPty", watchPty);
  method("referencePty", [](WatchedPty& pty, bool referenced) { pty.watch->setReferenced(referenced); });
  method("readPty", [](Pty& pty, Bytes into) { return pty.read(into.data, into.size); });
  method("writePty", [](Pty& pty, Bytes from) { return pty.write({from.data, from.size}); });
  method("offerEndOfFile", [](Pty& pty) { pty.offerEndOfFile(); });
  method("resizePty", [](Pty& pty, int columns, int rows) { return pty.resize(columns, rows); });
  method("foregroundOfPty", [](Pty& pty) { return tcgetpgrp(pty.master.get()); });
  method("closePtySlave", [](Pty& pty) { pty.slave.reset(); });
}

}  // namespace job
