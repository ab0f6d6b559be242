#include "common/protocol.h"
#include "fuzz.h"

// Frames the messages that a reader finds when the stream arrives in pieces of this size.
static std::string reframe(std::string_view stream, size_t piece) {
  job::FrameReader reader;
  std::string found;
  for (size_t at = 0; at < stream.size(); at += piece) {
    reader.append(stream.substr(at, piece));
    while (const auto message = reader.next()) job::appendFrame(found, *message);
  }
  return found;
}

static void fuzz(std::string_view input) {
  if (input.empty()) return;
  const std::string_view stream = input.substr(1);
  const std::string whole = reframe(stream, input.size());
  REQUIRE(stream.substr(0, whole.size()) == whole);
  REQUIRE(reframe(stream, static_cast<unsigned char>(input[0]) + 1) == whole);

  std::string framed;
  job::appendFrame(framed, input);
  REQUIRE(reframe(framed, 3) == framed);
}
