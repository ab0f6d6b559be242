#pragma once

#include <string>
#include <vector>

#include "system.h"

namespace job::durable {

// The host's end of a socket to the job, which the keeper reads once that host has gone. A shell in a sandbox
// tells exit statuses there. Each message ends with two NULs. Only a capital with a few numbers is kept, so
// nothing else that the job sends can reach the disk.
class Side {
 public:
  explicit Side(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  // Reads one piece, and adds its messages. False if there was none.
  bool take(std::vector<std::string>& messages) {
    if (!stream_) return false;
    stream_->endWriting();
    const auto bytes = stream_->read();
    if (!bytes) stream_.reset();
    for (const char byte : bytes.value_or("")) {
      const bool ends = byte == '\0' && afterNul_;
      afterNul_ = byte == '\0' && !ends;
      if (ends && isStatus(message_)) messages.push_back(message_.substr(0, message_.size() - 1));
      if (ends) message_.clear();
      if (!ends && message_.size() < kLongest) message_ += byte;
    }
    return bytes && !bytes->empty();
  }

 private:
  static constexpr size_t kLongest = 32;

  // With its first NUL.
  static bool isStatus(std::string_view text) {
    return text.size() > 2 && text.size() < kLongest && text[0] >= 'A' && text[0] <= 'Z' &&
           text.find_first_not_of("0123456789 ", 1) == text.size() - 1;
  }

  std::unique_ptr<Stream> stream_;
  std::string message_;
  bool afterNul_ = false;
};

}  // namespace job::durable
