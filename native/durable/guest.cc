#include "guest.h"

namespace job::durable {
namespace {
// More than all of a job's events. Only a guest that keeps asking and never reads gets here.
constexpr size_t kMostUnsent = size_t{32} << 20;
}  // namespace

bool Guest::fill() {
  const auto bytes = stream_->read();
  ended_ |= !bytes;
  if (bytes && role != Role::kLeaving) reader_.append(*bytes);
  return bytes && !bytes->empty();
}

std::optional<std::string> Guest::next() {
  if (role == Role::kLeaving) return std::nullopt;
  auto message = reader_.next();
  if (reader_.broken()) refuse("a message is longer than 128 KiB");
  return message;
}

void Guest::tell(std::string_view message) {
  ended_ |= outbox_.size() > kMostUnsent;
  if (!ended_) appendFrame(outbox_, message);
}

void Guest::refuse(std::string_view why) {
  tell(Message("refused").add(why).text());
  role = Role::kLeaving;
}

void Guest::flush() {
  while (!outbox_.empty()) {
    const auto count = stream_->write(outbox_);
    if (count == size_t{0}) return;
    // If nobody reads, what it sent before it left is still to be obeyed.
    outbox_.erase(0, count.value_or(outbox_.size()));
  }
}

}  // namespace job::durable
