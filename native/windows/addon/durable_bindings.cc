#include "../../common/durable_bindings.h"

#include "../../common/protocol.h"
#include "../common/start.h"
#include "../common/watch.h"
#include "support.h"

namespace job {
namespace {

// The lock is the way in which the file is open: the owner's handle admits no other, and a reader's no owner.
OsError lockPath(Handle& file, const std::string& path, bool exclusive) {
  HANDLE opened = CreateFileW(toWide(path).c_str(), exclusive ? GENERIC_WRITE : GENERIC_READ,
                              FILE_SHARE_DELETE | (exclusive ? 0 : FILE_SHARE_READ), nullptr,
                              exclusive ? OPEN_ALWAYS : OPEN_EXISTING, 0, nullptr);
  const OsError error = file.take(opened, "CreateFileW");
  // Access is denied to a file that its last holder is removing.
  return error.code == ERROR_SHARING_VIOLATION || error.code == ERROR_ACCESS_DENIED ? OsError() : error;
}

OsError openPipe(Handle& pipe, const std::string& name) {
  constexpr DWORD kFlags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS;
  return pipe.take(
      CreateFileA(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, kFlags, nullptr),
      "CreateFileA");
}

// Sends one message, and takes answers until there are `most`, the pipe ends, or the time is up.
std::vector<std::string> exchange(HANDLE pipe, const std::string& message, size_t most, int waitMs) {
  const ending::Ms deadline = nowMs() + waitMs;
  const Handle event(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED request{};
  request.hEvent = event.get();
  DWORD count = 0;
  const auto finish = [&](BOOL done) {
    if (!done && GetLastError() != ERROR_IO_PENDING) return false;
    const auto leftMs = static_cast<DWORD>(std::max(deadline - nowMs(), 0.0));
    if (!done && WaitForSingleObject(event.get(), leftMs) != WAIT_OBJECT_0) CancelIoEx(pipe, &request);
    return GetOverlappedResult(pipe, &request, &count, TRUE) != FALSE;
  };
  std::string bytes;
  appendFrame(bytes, message);
  std::vector<std::string> answers;
  if (!event || !finish(WriteFile(pipe, bytes.data(), static_cast<DWORD>(bytes.size()), nullptr, &request)))
    return answers;
  constexpr DWORD kReadBytes = 4096;
  bytes.resize(kReadBytes);
  FrameReader reader;
  while (answers.size() < most && finish(ReadFile(pipe, bytes.data(), kReadBytes, nullptr, &request))) {
    reader.append({bytes.data(), count});
    while (auto answer = reader.next()) answers.push_back(std::move(*answer));
  }
  return answers;
}

Result<std::vector<std::string>> askKeeper(const std::string& address, const std::string& question,
                                           int waitMs) {
  Handle pipe;
  for (const ending::Ms deadline = nowMs() + waitMs; const OsError error = openPipe(pipe, address);
       Sleep(1)) {
    if (error.code != ERROR_PIPE_BUSY || nowMs() > deadline) return error;
  }
  return exchange(pipe.get(), question, SIZE_MAX, waitMs);
}

OsError startKeeper(const std::string& path, HANDLE lock, Handle& pipe, Process& keeper) {
  PipeServer server;
  Stdio stdio(2);
  if (auto error = server.listen()) return error;
  if (auto error = openPipe(pipe, server.name)) return error;
  if (auto error = stdio.setCopy(0, GetCurrentProcess(), server.handle.get())) return error;
  if (auto error = stdio.setCopy(1, GetCurrentProcess(), lock)) return error;
  // It has no console whose closing would end it, and holds no directory that somebody may want to remove.
  Start start{toWide(path), L"job-keeper durable", L"", systemDirectory(), DETACHED_PROCESS};
  Start away = start;
  away.flags |= CREATE_BREAKAWAY_FROM_JOB;
  return startProcess(std::move(away), stdio, keeper) ? startProcess(std::move(start), stdio, keeper)
                                                      : OsError();
}

Result<Napi::Object> startDurableKeeper(Numbered<Handle>& held, const std::string& path, int lock,
                                        const std::string& message, int waitMs, Napi::Env env) {
  const auto found = held.entries.find(lock);
  if (found == held.entries.end()) return held.unknown;
  Handle pipe;
  Process keeper;
  if (auto error = startKeeper(path, found->second.get(), pipe, keeper)) return error;
  BOOL isInJob = FALSE;
  IsProcessInJob(keeper.handle.get(), nullptr, &isInJob);
  const std::vector<std::string> answers = exchange(pipe.get(), message, 1, waitMs);
  if (answers.empty()) TerminateProcess(keeper.handle.get(), 1);
  const int hold = held.unusedNumber();
  held.entries[hold] = std::move(pipe);
  Napi::Object started = Napi::Object::New(env);
  started.Set("hold", hold);
  started.Set("answers", toJs(env, answers));
  started.Set("isInJob", isInJob != FALSE);
  return started;
}

}  // namespace

void exportDurableBindings(Napi::Object exports) {
  exportFunction(exports, "startDurableKeeper", startDurableKeeper, &exportLocks(exports, lockPath));
  exportFunction(exports, "askKeeper", askKeeper);
}

}  // namespace job
