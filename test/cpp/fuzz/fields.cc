#include "fuzz.h"
#include "posix/protocol.h"

static void fuzz(std::string_view input) {
  job::Fields texts(input);
  job::Fields numbers(input);
  std::string joined;
  while (!texts.atEnd()) {
    const char* text = texts.text();
    const int64_t number = numbers.number();
    REQUIRE(!numbers.ok() || number == strtoll(text, nullptr, 10));
    if (texts.ok()) joined.append(text).push_back('\0');
  }
  REQUIRE(numbers.atEnd());
  REQUIRE(input.substr(0, joined.size()) == joined);
  REQUIRE(texts.ok() == (joined.size() == input.size()));
}
