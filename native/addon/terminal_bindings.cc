// Ptys, and the modes of the host's terminal, which JavaScript keeps as bytes.
#include <cstring>

#include "../posix/terminal.h"
#include "pty.h"
#include "support.h"

namespace job {
namespace {

Napi::Value terminalModes(Napi::Env env) {
  const auto modes = Terminal().foregroundModes();
  if (!modes) return env.Undefined();
  Napi::Object result = Napi::Object::New(env);
  result.Set("bytes", Napi::Buffer<termios>::Copy(env, &*modes, 1));
  result.Set("echoes", echoes(*modes));
  return result;
}

void restoreTerminalModes(Bytes bytes) {
  termios saved{};
  if (bytes.size != sizeof saved) return;
  memcpy(&saved, bytes.data, bytes.size);
  const Terminal terminal;
  if (terminal.isForeground()) terminal.restore(saved);
}

}  // namespace

void exportTerminalBindings(Napi::Object exports) {
  exportFunction(exports, "terminalModes", terminalModes);
  exportFunction(exports, "restoreTerminalModes", restoreTerminalModes);
  exportFunction(exports, "passOutputThrough", pty::passOutputThrough);
  exportFunction(exports, "resizePty", pty::resize);
  exportFunction(exports, "signalForeground", pty::signalForeground);
  exportFunction(exports, "lineEndingKey", pty::lineEndingKey);
  exportFunction(exports, "keysSignal", pty::keysSignal);
  exportFunction(exports, "offerEndOfFile", pty::offerEndOfFile);
  exportFunction(exports, "foregroundOfPty", [](int master) { return tcgetpgrp(master); });
}

}  // namespace job
