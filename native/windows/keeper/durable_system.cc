#include "durable_system.h"

#include <algorithm>
#include <string>

#include "../common/process.h"

namespace job {
namespace {

constexpr DWORD kTransferBytes = 65536;

// A read or a write, and the bytes that the system uses until it is over.
struct Transfer : OVERLAPPED {
  enum class State : uint8_t { kIdle, kPending, kDone, kFailed };

  State state = State::kIdle;
  DWORD count = 0;
  std::string bytes;

  Transfer() : OVERLAPPED{} {}
  void begin(BOOL accepted) {
    state = accepted ? State::kPending : State::kFailed;
    // One that needed no wait is over after this.
    SleepEx(0, TRUE);
  }
  static void WINAPI finish(DWORD error, DWORD count, OVERLAPPED* request);
};

// The routine of one stream can run during a call of another, after the station has passed the first.
HANDLE wakeOnFinish = nullptr;

void WINAPI Transfer::finish(DWORD error, DWORD count, OVERLAPPED* request) {
  auto& transfer = *static_cast<Transfer*>(request);
  transfer.state = error == 0 ? State::kDone : State::kFailed;
  transfer.count = count;
  if (wakeOnFinish) SetEvent(wakeOnFinish);
}

class Pipe final : public durable::Stream {
 public:
  using State = Transfer::State;

  explicit Pipe(Handle handle) : handle_(std::move(handle)) {}
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() override {
    CancelIo(handle_.get());
    while (reading_.state == State::kPending || writing_.state == State::kPending) SleepEx(INFINITE, TRUE);
  }

  std::optional<std::string_view> read() override {
    if (reading_.state == State::kPending) SleepEx(0, TRUE);
    if (reading_.state == State::kIdle) {
      reading_.bytes.resize(kTransferBytes);
      reading_.begin(
          ReadFileEx(handle_.get(), reading_.bytes.data(), kTransferBytes, &reading_, Transfer::finish));
    }
    const auto count = take(reading_);
    return count ? std::optional(std::string_view(reading_.bytes.data(), *count)) : std::nullopt;
  }

  std::optional<size_t> write(std::string_view bytes) override {
    if (writing_.state == State::kIdle) {
      const std::string& copy = writing_.bytes = bytes.substr(0, kTransferBytes);
      const auto size = static_cast<DWORD>(copy.size());
      writing_.begin(WriteFileEx(handle_.get(), copy.data(), size, &writing_, Transfer::finish));
    }
    return take(writing_);
  }

 private:
  static std::optional<size_t> take(Transfer& transfer) {
    if (transfer.state == State::kFailed) return std::nullopt;
    if (transfer.state == State::kPending) return 0;
    transfer.state = State::kIdle;
    return transfer.count;
  }

  Handle handle_;
  Transfer reading_;
  Transfer writing_;
};

}  // namespace

std::unique_ptr<durable::Stream> streamOf(Handle pipe) {
  return pipe ? std::make_unique<Pipe>(std::move(pipe)) : nullptr;
}

OsError DurableSystem::open(const durable::Settings& settings, HANDLE wake) {
  constexpr DWORD kSharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  const std::array paths{settings.events, settings.log};
  for (size_t each = 0; each < paths.size(); each++) {
    HANDLE file =
        CreateFileW(toWide(paths[each]).c_str(), GENERIC_WRITE, kSharing, nullptr, OPEN_EXISTING, 0, nullptr);
    if (auto error = files_[each].take(file, "CreateFileW")) return error;
  }
  address_ = settings.address;
  connecting_.hEvent = wakeOnFinish = wake;
  return listen(FILE_FLAG_FIRST_PIPE_INSTANCE);
}

// By default only its owner and administrators can write to a pipe, and a guest must also know the key.
OsError DurableSystem::listen(DWORD flags) {
  HANDLE pipe = CreateNamedPipeA(address_, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                                 PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
                                 kTransferBytes, kTransferBytes, 0, nullptr);
  if (auto error = waiting_.take(pipe, "CreateNamedPipeA")) return error;
  connected_ = ConnectNamedPipe(pipe, &connecting_) || GetLastError() != ERROR_IO_PENDING;
  // The call has reset the event, which may have been set for something else.
  SetEvent(connecting_.hEvent);
  return {};
}

std::unique_ptr<durable::Stream> DurableSystem::accept() {
  if (waiting_ && !connected_ && !HasOverlappedIoCompleted(&connecting_)) return nullptr;
  Handle connected = std::move(waiting_);
  // After a failure the next turn tries again.
  static_cast<void>(listen(0));
  return streamOf(std::move(connected));
}

OsError DurableSystem::writeAt(durable::File file, uint64_t position, std::string_view bytes) {
  OVERLAPPED at{};
  at.Offset = static_cast<DWORD>(position);
  at.OffsetHigh = static_cast<DWORD>(position >> 32U);
  DWORD written = 0;
  HANDLE handle = files_[static_cast<size_t>(file)].get();
  return check(WriteFile(handle, bytes.data(), static_cast<DWORD>(bytes.size()), &written, &at), "WriteFile");
}

double DurableSystem::awakeMs() {
  ULONGLONG ticks = 0;
  QueryUnbiasedInterruptTime(&ticks);
  return static_cast<double>(ticks) / kTicksPerMicro / 1000;
}

}  // namespace job
