// The control protocol between a host and its keeper. A frame is a 4-byte little-endian length and a message;
// a message is a list of text fields, each ended by NUL, and its first field names it. docs/architecture.md
// lists them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace job {

// Well above what any system takes as arguments and environment together.
constexpr size_t kLongestMessage = size_t{64} << 20;

// Builds a message.
class Message {
 public:
  explicit Message(std::string_view name) { add(name); }
  Message& add(std::string_view field);
  Message& add(int64_t field) { return add(std::to_string(field)); }
  std::string_view text() const { return text_; }

 private:
  std::string text_;
};

void appendFrame(std::string& out, std::string_view message);

// Cuts a byte stream into messages.
class FrameReader {
 public:
  explicit FrameReader(size_t longest = kLongestMessage) : longest_(longest) {}

  void append(std::string_view bytes);
  std::optional<std::string> next();
  bool isEmpty() const { return consumed_ == buffer_.size(); }
  // A length was out of bounds, so nothing after it can be trusted.
  bool broken() const { return broken_; }

 private:
  size_t longest_;
  std::string buffer_;
  size_t consumed_ = 0;
  bool broken_ = false;
};

}  // namespace job
