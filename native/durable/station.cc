#include "station.h"

#include <utility>

#include "../ending/wire.h"

namespace job::durable {
namespace {

using Role = Guest::Role;

// Of the attach protocol. A later release goes on speaking this one to the keepers that have it.
constexpr int kAttachVersion = 1;
// Their descriptors stay below what `pselect` takes, and below macOS's default limit of 256.
constexpr size_t kMostGuests = 200;
constexpr size_t kMostHeldInput = size_t{1} << 20;
// Past this, only the events that a report is made of are kept.
constexpr size_t kMostEventBytes = size_t{256} * 1024;
// A pipe holds no more than this, so one turn takes all that was written before it.
constexpr size_t kOutputPerTurn = size_t{1} << 20;

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::string_view nameOfMessage(std::string_view message) { return message.substr(0, message.find('\0')); }

}  // namespace

Station::Station(System& system, const Settings& settings, Streams streams)
    : system_(system),
      settings_(settings),
      streams_(std::move(streams)),
      side_(std::move(streams_.side)),
      log_(system, settings.maxLogBytes),
      startedAt_(system.awakeMs()) {}

std::vector<std::string> Station::serve() {
  busy_ = false;
  // A starter lets go only once it has attached.
  if (streams_.starter && !streams_.starter->read()) streams_.starter.reset();
  admit();
  giveInput();
  for (Guest& guest : guests_) hear(guest);
  takeOutput();
  takeSide();
  keepLease();
  return std::exchange(orders_, {});
}

void Station::admit() {
  for (size_t count = 0; count < kMostGuests; count++) {
    auto stream = system_.accept();
    if (!stream) return;
    const auto isSilent = [](const Guest& guest) { return guest.role == Role::kUnknown; };
    const auto silent = std::find_if(guests_.begin(), guests_.end(), isSilent);
    if (guests_.size() >= kMostGuests && silent != guests_.end()) guests_.erase(silent);
    Guest guest(std::move(stream));
    if (guests_.size() < kMostGuests) {
      guests_.push_back(std::move(guest));
    } else {
      guest.refuse("the job has 200 connections already");
      guest.flush();
    }
  }
  busy_ = true;
}

void Station::hear(Guest& guest) {
  if (guest.role == Role::kFeeding && input_.size() >= kMostHeldInput) return;
  busy_ |= guest.fill();
  while (const auto message = guest.next()) heed(guest, *message);
}

void Station::greet(Guest& guest, Fields hello) {
  int version = 0;
  const char* key = "";
  hello.readNumber("version", version);
  hello.readText("key", key);
  hello.readNumber("hasSide", guest.hasSide);
  if (std::string_view(key) != settings_.key) return guest.refuse("the key is not this job's");
  if (version != kAttachVersion || !hello.ok()) return guest.refuse("this keeper speaks version 1");
  if (hello.name() == "attach") {
    guest.role = Role::kAttached;
    for (const std::string& event : events_) guest.tell(event);
    guest.tell(Message("attached").text());
  } else if (hello.name() == "feed") {
    guest.role = Role::kFeeding;
  } else if (hello.name() == "members") {
    guest.role = Role::kAsking;
    orders_.emplace_back(Message("members").text());
  } else {
    guest.refuse("the first message must be attach, feed or members");
  }
}

void Station::heed(Guest& guest, std::string_view message) {
  if (guest.role == Role::kUnknown) return greet(guest, Fields(message));
  const bool isHeeded = guest.role == Role::kFeeding
                            ? heedFeeding(message)
                            : guest.role == Role::kAttached && heedAttached(guest, message);
  if (!isHeeded) guest.refuse("a message is unknown or malformed");
}

bool Station::heedFeeding(std::string_view message) {
  const std::string_view name = nameOfMessage(message);
  if (name == "input") {
    if (streams_.input && !inputEnds_)
      input_.append(message.substr(std::min(name.size() + 1, message.size())));
    return true;
  }
  if (name == "end-input") return inputEnds_ = true;
  Fields fields(message);
  int columns = 0;
  int rows = 0;
  const bool resizes = name == "resize" && fields.readNumber<int16_t>("columns", columns) &&
                       fields.readNumber<int16_t>("rows", rows) && fields.ok();
  if (resizes && streams_.input) streams_.input->resize(columns, rows);
  return resizes;
}

bool Station::heedAttached(Guest& guest, std::string_view message) {
  Fields fields(message);
  ending::Plan unused;
  if (fields.name() == "await") {
    fields.readNumber<int64_t>("offset", guest.awaited.emplace());
  } else if (fields.name() == "ping") {
    guest.tell(Message("pong").text());
  } else if (isOneOf(fields.name(), {"signal", "signal-root", "spare"}) ||
             ending::readOrder(fields, unused)) {
    orders_.emplace_back(message);
  } else {
    return false;
  }
  return fields.ok();
}

void Station::takeOutput() {
  for (size_t taken = 0; streams_.output;) {
    busy_ |= taken >= kOutputPerTurn;
    if (taken >= kOutputPerTurn) return;
    const auto bytes = streams_.output->read();
    if (!bytes) {
      streams_.output.reset();
      orders_.emplace_back(Message("output-closed").text());
      busy_ = true;
      return;
    }
    if (bytes->empty()) return;
    taken += bytes->size();
    const OsError error = log_.append(*bytes);
    if (error && !std::exchange(logFailed_, true)) record(Message("log-failed").add(error.code).text());
  }
}

void Station::takeSide() {
  const auto reads = [](const Guest& guest) { return guest.hasSide && !guest.isGone(); };
  if (streams_.starter || std::any_of(guests_.begin(), guests_.end(), reads)) return;
  // More than a socket holds, so one turn takes all that was written before it.
  constexpr int kPiecesPerTurn = 16;
  std::vector<std::string> messages;
  int pieces = 0;
  while (pieces < kPiecesPerTurn && side_.take(messages)) pieces++;
  busy_ |= pieces == kPiecesPerTurn;
  if (!messages.empty()) takeOutput();
  for (const std::string& message : messages) {
    if (eventBytes_ < kMostEventBytes) record(Message("side").add(message).text());
  }
}

void Station::giveInput() {
  while (streams_.input && !input_.empty()) {
    const auto count = streams_.input->write(input_);
    if (count == size_t{0}) return;
    if (!count) streams_.input.reset();
    input_.erase(0, count.value_or(input_.size()));
  }
  if (inputEnds_) streams_.input.reset();
}

void Station::keepLease() {
  const auto holds = [](const Guest& guest) { return guest.role == Role::kAttached && !guest.isGone(); };
  if (streams_.starter || std::any_of(guests_.begin(), guests_.end(), holds)) return leaseEndsAt_.reset();
  if (!leaseEndsAt_) leaseEndsAt_ = system_.awakeMs() + settings_.leaseMs;
  if (system_.awakeMs() < *leaseEndsAt_) return;
  leaseEndsAt_ = ending::kNever;
  orders_.emplace_back(Message("stop").add("reason=lease").text());
}

void Station::tell(std::string_view message) {
  const std::string_view name = nameOfMessage(message);
  if (name == "peak") return void(peak_ = message);
  const std::string peak = std::exchange(peak_, {});
  if (name == "members") {
    for (Guest& guest : guests_) {
      if (guest.role != Role::kAsking) continue;
      if (!peak.empty()) guest.tell(peak);
      guest.tell(message);
      guest.role = Role::kLeaving;
    }
    return;
  }
  const bool isLast = isOneOf(name, {"gone", "released", "give-up"});
  // Whoever hears of an exit finds all the earlier output in the log.
  if (isLast || isOneOf(name, {"exit", "drained"})) takeOutput();
  if (isLast || name == "exit") takeSide();
  if (!peak.empty()) record(peak);
  const auto lastedMs = static_cast<int64_t>(system_.awakeMs() - startedAt_);
  if (isLast || name == "exit") record(Message(isLast ? "lasted" : "root-lasted").add(lastedMs).text());
  if (isLast || eventBytes_ < kMostEventBytes ||
      isOneOf(name, {"exit", "drained", "stop", "kill", "escalation", "leftovers"}))
    record(message);
}

void Station::record(std::string_view message) {
  events_.emplace_back(message);
  eventBytes_ += message.size();
  for (Guest& guest : guests_) {
    if (guest.role == Role::kAttached) guest.tell(message);
  }
  std::string frame;
  appendFrame(frame, message);
  const size_t length = frame.size();
  appendFrame(frame, "");
  // The length is written last, over the 0 that ended the file, so no reader finds half an event.
  const std::string_view bytes = frame;
  const size_t header = length - message.size();
  if (!system_.writeAt(File::kEvents, storedBytes_ + header, bytes.substr(header)) &&
      !system_.writeAt(File::kEvents, storedBytes_, bytes.substr(0, header)))
    storedBytes_ += length;
}

double Station::flush() {
  for (Guest& guest : guests_) {
    if (guest.awaited && *guest.awaited < log_.end()) {
      guest.awaited.reset();
      guest.tell(Message("grown").text());
    }
    guest.flush();
  }
  const auto isGone = [](const Guest& guest) { return guest.isGone(); };
  guests_.erase(std::remove_if(guests_.begin(), guests_.end(), isGone), guests_.end());
  keepLease();
  if (busy_ || !orders_.empty()) return 0;
  return leaseEndsAt_.value_or(ending::kNever) - system_.awakeMs();
}

}  // namespace job::durable
