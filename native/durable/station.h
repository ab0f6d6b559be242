#pragma once

#include <vector>

#include "guest.h"
#include "log.h"
#include "settings.h"
#include "side.h"

namespace job::durable {

// Takes the host's place for the keeper of a durable job, on every system. It keeps the job's output, input,
// events and lease, and serves the hosts that come and go. docs/durable-format.md lists their messages.
class Station {
 public:
  struct Streams {
    std::unique_ptr<Stream> output;
    // Null for a job that takes none.
    std::unique_ptr<Stream> input;
    // The host that starts the job holds it through this, until it has attached.
    std::unique_ptr<Stream> starter;
    // Null for most jobs.
    std::unique_ptr<Stream> side;
  };

  Station(System& system, const Settings& settings, Streams streams);

  // Does all that can be done without waiting, and returns the orders for the keeper. Call it before each
  // sleep.
  std::vector<std::string> serve();
  // Takes what a keeper tells its host.
  void tell(std::string_view message);
  // Call it before each sleep too. Returns how long that may last, unless a stream ends it.
  double flush();

 private:
  void admit();
  void hear(Guest& guest);
  void greet(Guest& guest, Fields hello);
  void heed(Guest& guest, std::string_view message);
  bool heedFeeding(std::string_view message);
  bool heedAttached(Guest& guest, std::string_view message);
  void takeOutput();
  void takeSide();
  void giveInput();
  void keepLease();
  void record(std::string_view message);

  System& system_;
  Settings settings_;
  Streams streams_;
  Side side_;
  Log log_;
  std::vector<Guest> guests_;
  std::vector<std::string> orders_;
  std::vector<std::string> events_;
  size_t eventBytes_ = 0;
  uint64_t storedBytes_ = 0;
  // It goes wherever the next census does.
  std::string peak_;
  std::string input_;
  bool inputEnds_ = false;
  bool logFailed_ = false;
  // The last turn left something undone.
  bool busy_ = false;
  double startedAt_;
  // Absent while the job is held.
  std::optional<double> leaseEndsAt_;
};

}  // namespace job::durable
