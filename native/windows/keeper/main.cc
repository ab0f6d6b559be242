// job-keeper.exe has two parts to play, neither of which most jobs need.
//   job-keeper              holds a job that is to outlive its host, and takes over its plan when the host
//   has gone job-keeper carry PIPE   offers the host the descriptors that child_process gave it
#include <cstring>

#include "../common/protocol.h"
#include "../common/watch.h"

namespace sij {
namespace {

constexpr int kUsageError = 2;

// Empty once the host has gone.
std::string Receive(HANDLE pipe) {
  std::string text(kPipeBytes, '\0');
  DWORD size = 0;
  ReadFile(pipe, text.data(), kPipeBytes, &size, nullptr);
  text.resize(size);
  return text;
}

// However this ends, the job's handle closes with it, so a keeper that fails leaks nothing.
int Keep() {
  HANDLE host = GetStdHandle(STD_INPUT_HANDLE);
  const Message orders = Parse(Receive(host));
  if (orders.size() != 4) return kUsageError;
  Watch watch{Job(Handle(HandleFromNumber(static_cast<long>(orders[0]))))};
  Handle root(HandleFromNumber(static_cast<long>(orders[1])));
  const DWORD pid = GetProcessId(root.get());
  watch.Follow({pid, std::move(root)}, {static_cast<double>(orders[2]), static_cast<Leftovers>(orders[3])});

  Receive(host);
  do {
    watch.Advance();
  } while (!watch.IsReleased() && watch.Wait());
  return 0;
}

Message OwnDescriptors() {
  Message handles;
  for (const DWORD id : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    handles.push_back(HandleToLong(GetStdHandle(id)));
  }
  STARTUPINFOW startup{};
  GetStartupInfoW(&startup);
  unsigned count = 0;
  if (startup.cbReserved2 >= sizeof count) std::memcpy(&count, startup.lpReserved2, sizeof count);
  if (CrtHandleOffset(count, count) > startup.cbReserved2) return handles;
  for (size_t fd = handles.size(); fd < count; fd++) {
    HANDLE handle = nullptr;
    std::memcpy(static_cast<void*>(&handle), startup.lpReserved2 + CrtHandleOffset(count, fd), sizeof handle);
    handles.push_back(HandleToLong(handle));
  }
  return handles;
}

// It stays for as long as the job does, since the runtime closes a child's streams when that child exits.
int Carry(const char* address) {
  const Handle host =
      Handle::From(CreateFileA(address, GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, 0, nullptr),
                   "CreateFileA");
  Send(host.get(), OwnDescriptors());
  Receive(host.get());
  return 0;
}

}  // namespace
}  // namespace sij

int main(int argc, char** argv) {
  try {
    if (argc == 3 && std::strcmp(argv[1], "carry") == 0) return sij::Carry(argv[2]);
    return argc == 1 ? sij::Keep() : sij::kUsageError;
  } catch (const std::exception&) {
    return 1;
  }
}
