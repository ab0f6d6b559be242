#include "protocol.h"

namespace job {
namespace {
constexpr size_t kHeaderBytes = 4;
}

Message& Message::add(std::string_view field) {
  text_.append(field).push_back('\0');
  return *this;
}

void appendFrame(std::string& out, std::string_view message) {
  for (size_t i = 0; i < kHeaderBytes; i++) out.push_back(static_cast<char>(message.size() >> (8 * i)));
  out.append(message);
}

void FrameReader::append(std::string_view bytes) {
  if (broken_) return;
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  buffer_.append(bytes);
}

std::optional<std::string> FrameReader::next() {
  const size_t available = buffer_.size() - consumed_;
  if (broken_ || available < kHeaderBytes) return std::nullopt;
  size_t length = 0;
  for (size_t i = 0; i < kHeaderBytes; i++) {
    length |= size_t{static_cast<unsigned char>(buffer_[consumed_ + i])} << (8 * i);
  }
  broken_ = length > longest_;
  if (broken_ || available - kHeaderBytes < length) return std::nullopt;
  std::string message = buffer_.substr(consumed_ + kHeaderBytes, length);
  consumed_ += kHeaderBytes + length;
  return message;
}

}  // namespace job
