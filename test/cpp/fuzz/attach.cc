// Plays a durable job's hosts against its station. The input is cut at each newline, and a piece's first byte
// says what becomes of the rest.
#include <array>
#include <cerrno>
#include <utility>

#include "durable/station.h"
#include "fuzz.h"

namespace {

using job::durable::File;
using job::durable::Log;

constexpr uint64_t kLogBytes = 50;
constexpr std::string_view kKey = "k3y";

// Both directions of one stream.
struct Wire {
  std::string toStation;
  std::string fromStation;
  bool isConnected = false;
};

class End final : public job::durable::Stream {
 public:
  explicit End(Wire& wire) : wire_(wire) {}

  std::optional<std::string_view> read() override { return last_ = std::exchange(wire_.toStation, {}); }
  std::optional<size_t> write(std::string_view bytes) override {
    wire_.fromStation += bytes;
    return bytes.size();
  }

 private:
  Wire& wire_;
  std::string last_;
};

struct Machine final : job::durable::System {
  Wire* waiting = nullptr;
  bool isFull = false;

  std::unique_ptr<job::durable::Stream> accept() override {
    return waiting ? std::make_unique<End>(*std::exchange(waiting, nullptr)) : nullptr;
  }
  job::OsError writeAt(File file, uint64_t position, std::string_view bytes) override {
    REQUIRE(file != File::kLog || position + bytes.size() <= Log::kHeaderBytes + kLogBytes);
    return isFull ? job::OsError{"pwrite", ENOSPC} : job::OsError();
  }
  double awakeMs() override { return 0; }
};

std::string_view nameOf(std::string_view message) { return message.substr(0, message.find('\0')); }

}  // namespace

static void fuzz(std::string_view input) {
  const bool knowsKey = input.find(kKey) != std::string_view::npos;
  Machine machine;
  Wire job;
  Wire side;
  std::array<Wire, 4> hosts;
  job::durable::Settings settings;
  settings.key = kKey.data();
  settings.leaseMs = 1;
  settings.maxLogBytes = kLogBytes;
  job::durable::Station station(
      machine, settings,
      {std::make_unique<End>(job), std::make_unique<End>(job), {}, std::make_unique<End>(side)});
  station.tell(job::Message("started").text());

  while (!input.empty()) {
    const std::string_view piece = input.substr(1, input.find('\n', 1) - 1);
    const unsigned char kind = input[0];
    input.remove_prefix(std::min(input.size(), piece.size() + 2));
    Wire& host = hosts[kind % hosts.size()];
    if (!std::exchange(host.isConnected, true)) machine.waiting = &host;
    if (kind < 'A') {
      job::appendFrame(host.toStation, piece);
    } else if (kind < 'a') {
      host.toStation += piece;
    } else {
      (kind == 's' ? side : job).toStation += piece;
      machine.isFull = kind > 'z';
    }
    for (const std::string& order : station.serve()) {
      REQUIRE(knowsKey);
      REQUIRE(nameOf(order) != "spawn");
    }
    station.flush();
  }

  REQUIRE(knowsKey || job.fromStation.empty());
  for (const Wire& host : hosts) {
    job::FrameReader reader;
    reader.append(host.fromStation);
    std::string whole;
    while (const auto answer = reader.next()) {
      REQUIRE(knowsKey || nameOf(*answer) == "refused");
      job::appendFrame(whole, *answer);
    }
    REQUIRE(whole == host.fromStation);
  }
}
