#include "common/protocol.h"

#include <poll.h>

#include "check.h"
#include "common/fields.h"
#include "posix/channel.h"
#include "posix/os.h"

using namespace job;
using namespace std::literals;

TEST("a number is all of its text, in decimal, and within its type") {
  CHECK(parseNumber("-12") == -12);
  CHECK(parseNumber<int>("2147483647") == INT32_MAX);
  for (const char* text : {"", " 1", "1 ", "+1", "0x1", "1.5", "1e3", "2147483648"}) {
    CHECK(!parseNumber<int>(text));
  }
}

TEST("a message's fields each end in NUL, empty ones too") {
  CHECK(Message("name").add("").add("é \n").add(-12).text() == "name\0\0é \n\0-12\0"sv);
}

TEST("a field is found by its whole name, and one that is absent changes nothing") {
  Fields fields("name\0ab=1\0a==2\0a=\0"sv);
  const auto values = fields.all("a");
  CHECK(fields.name() == "name" && values.size() == 2 && values[0] == "=2"sv && values[1] == ""sv);
  int number = 7;
  CHECK(!fields.readNumber("b", number) && number == 7 && fields.ok());
}

TEST("a field with no end is not read, and spoils the message") {
  const Fields fields("name\0a=1"sv);
  CHECK(fields.all("a").empty() && !fields.ok());
}

TEST("a good number does not make up for a bad one") {
  Fields fields("name\0a=x\0b=7\0"sv);
  int number = 0;
  CHECK(!fields.readNumber("a", number));
  CHECK(fields.readNumber("b", number) && number == 7);
  CHECK(!fields.ok());
}

TEST("a frame that arrives byte by byte is handed out with its last byte") {
  const std::string message(300, 'm');
  std::string stream;
  appendFrame(stream, message);
  FrameReader reader;
  for (const char& byte : stream) {
    CHECK(!reader.next());
    reader.append({&byte, 1});
  }
  CHECK(reader.next() == message);
  CHECK(!reader.next() && !reader.broken());
}

TEST("the longest length is waited for, and one more breaks the stream for good") {
  FrameReader patient;
  patient.append("\0\0\0\4"sv);
  CHECK(!patient.next() && !patient.broken());

  FrameReader reader;
  reader.append("\1\0\0\4"sv);
  CHECK(!reader.next() && reader.broken());
  reader.append("\1\0\0\0x"sv);
  CHECK(!reader.next());
}

TEST("a channel keeps what the socket has no room for, and delivers it in order") {
  auto pair = *os::openSocketPair();
  Channel sender(std::move(pair[0]));
  Channel receiver(std::move(pair[1]));
  const std::string large(4 << 20, 'l');
  sender.queue(large);
  sender.flush();
  CHECK(sender.hasUnsent());
  sender.queue("small");
  while (sender.hasUnsent()) {
    sender.flush();
    receiver.fill();
  }
  CHECK(receiver.next() == large);
  CHECK(receiver.next() == "small");
}

TEST("last words arrive from a peer that closed with input unread, and writing to it raises no signal") {
  auto pair = *os::openSocketPair();
  Channel channel(std::move(pair[0]));
  {
    Channel peer(std::move(pair[1]));
    channel.queue("unread");
    channel.flush();
    peer.queue("last");
    peer.flush();
  }
  channel.queue("too late");
  channel.flush();
  channel.fill();
  CHECK(channel.ended() && !channel.hasUnsent());
  CHECK(channel.next() == "last");
}

TEST("a wait on a silent channel lasts until its deadline") {
  auto pair = *os::openSocketPair();
  const Channel channel(std::move(pair[0]));
  const Instant deadline = afterMs(5);
  CHECK(!channel.wait(POLLIN, deadline));
  CHECK(now() >= deadline);
}

TEST("an ending's moment is never reached early, and the furthest do not overflow") {
  CHECK(atMs(1.5) >= 1500 && atMs(1.5) <= 1501);
  CHECK(atMs(0x1p40) > now() && atMs(0x1p40) != kNever);
  CHECK(atMs(0x1p63) == kNever);
}
