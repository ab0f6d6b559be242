// The modes of the host's terminal, which JavaScript keeps as bytes. Both calls do nothing in the background.
#include <cstring>

#include "../posix/terminal.h"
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
}

}  // namespace job
