#include "posix/protocol.h"

#include <poll.h>

#include "check.h"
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

TEST("fields come back as they were added, empty ones too") {
  const Message message = Message("name").add("").add("é \n").add(INT64_MIN);
  Fields fields(message.text());
  CHECK(fields.text() == "name"sv);
  CHECK(fields.text() == ""sv);
  CHECK(fields.text() == "é \n"sv);
  CHECK(fields.number() == INT64_MIN);
  CHECK(fields.ok() && fields.atEnd());
}

TEST("a field with no end reads as empty and spoils the message") {
  Fields fields("open");
  CHECK(fields.text() == ""sv);
  CHECK(!fields.ok() && fields.atEnd());
}

TEST("a good number does not make up for a bad one") {
  Fields fields("x\0007\0"sv);
  CHECK(fields.number() == 0);
  CHECK(fields.number() == 7);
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

TEST("the longest delay lies in the future and is not mistaken for none") {
  CHECK(afterMs(INT64_MAX) > afterMs(int64_t{1} << 40));
  CHECK(afterMs(INT64_MAX) != kNever);
}
