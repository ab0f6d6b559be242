// job-keeper.exe has three parts to play, none of which most jobs need. Each has a pipe to the host.
//   job-keeper              reads the numbers of a job's handle and its root's, and then each new course
//   job-keeper carry PIPE   writes the numbers of the handles that child_process gave it
//   job-keeper durable      reads a `spawn` message, and keeps that job without a host
#include <cstring>

#include "ask.h"
#include "durable.h"

namespace job {
namespace {

// False once the host has gone, and then `message` stays as it was.
template <typename Message>
bool receive(HANDLE pipe, Message& message) {
  Message next{};
  DWORD size = 0;
  if (!ReadFile(pipe, &next, sizeof next, &size, nullptr) || size != sizeof next) return false;
  message = next;
  return true;
}

// However this ends, the job's handle closes with it, so a keeper that fails leaks nothing.
bool keep() {
  HANDLE host = GetStdHandle(STD_INPUT_HANDLE);
  std::array<long, 2> handles{};
  Course course;
  if (!receive(host, handles) || !receive(host, course)) return false;
  Watch watch;
  watch.job.handle.reset(toHandle(handles[0]));
  watch.root = {GetProcessId(toHandle(handles[1])), Handle(toHandle(handles[1]))};
  if (watch.wake.take(CreateEventW(nullptr, FALSE, FALSE, nullptr), "CreateEventW")) return false;
  unsigned asks = 0;
  const auto askIfDue = [&](const Course& now) {
    if (std::exchange(asks, now.asks) != now.asks && !now.sweeping)
      askToStop(watch.job, now.state.phaseEndsAt);
  };
  do {
    askIfDue(course);
  } while (receive(host, course));

  watch.follow(course);
  watch.onHostGone();
  do {
    watch.advance();
    askIfDue(watch.course());
  } while (watch.wait());
  return true;
}

std::vector<long> ownDescriptors() {
  std::vector<long> handles;
  for (const DWORD id : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE})
    handles.push_back(HandleToLong(GetStdHandle(id)));
  STARTUPINFOW startup{};
  GetStartupInfoW(&startup);
  unsigned count = 0;
  if (startup.cbReserved2 >= sizeof count) std::memcpy(&count, startup.lpReserved2, sizeof count);
  if (crtHandleOffset(count, count) > startup.cbReserved2) return handles;
  for (size_t fd = handles.size(); fd < count; fd++) {
    HANDLE handle = nullptr;
    std::memcpy(static_cast<void*>(&handle), startup.lpReserved2 + crtHandleOffset(count, fd), sizeof handle);
    handles.push_back(HandleToLong(handle));
  }
  return handles;
}

// It stays for as long as the job does, since the runtime closes a child's streams when that child exits.
bool carry(const char* address) {
  const Handle host(
      CreateFileA(address, GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, 0, nullptr));
  const std::vector<long> offer = ownDescriptors();
  DWORD size = 0;
  return WriteFile(host.get(), offer.data(), static_cast<DWORD>(offer.size() * sizeof(long)), &size,
                   nullptr) &&
         !receive(host.get(), size);
}

}  // namespace
}  // namespace job

int main(int argc, char** argv) {
  if (argc == 2 && std::strcmp(argv[1], "durable") == 0) return job::keepDurable() ? 0 : 1;
  const bool carries = argc == 3 && std::strcmp(argv[1], "carry") == 0;
  return (carries ? job::carry(argv[2]) : argc == 1 && job::keep()) ? 0 : 1;
}
