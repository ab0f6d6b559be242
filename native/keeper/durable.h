#pragma once

#include <array>

#include "../durable/station.h"
#include "../posix/channel.h"
#include "../posix/os.h"
#include "plan.h"
#include "signals.h"

namespace job {

// A durable job's station, on POSIX. After the root's descriptors the keeper has the output's reading end,
// the job's lock, the input's writing end if there is one, and the side socket likewise. On a pty both ends
// are its master.
class Durable final : private durable::System {
 public:
  // Forks, and returns in the child alone, which no host has to reap. False after it has told `starter` why
  // it cannot go on.
  bool open(const Plan& plan, Channel& starter);

  durable::Station& station() { return *station_; }
  // Records a member, so that it can still be told from a stranger if this keeper is killed.
  void note(const ProcessInfo& member);
  void sleepUntil(Instant deadline, int alarm);

 private:
  class End;

  OsError listen(const durable::Settings& settings, int firstFree);
  std::unique_ptr<durable::Stream> streamOf(int fd);
  std::unique_ptr<durable::Stream> accept() override;
  OsError writeAt(durable::File file, uint64_t position, std::string_view bytes) override;
  double awakeMs() override;

  // Those on which a call would have had to wait, since the last sleep.
  Awaited awaited_;
  std::array<char, size_t{64} * 1024> buffer_{};
  // The lock goes last, when the keeper exits.
  Descriptor lock_;
  // Without it a pty's master would read as ended whenever no member has the terminal open.
  Descriptor slave_;
  Descriptor listener_;
  std::array<Descriptor, 2> files_;
  std::optional<durable::Station> station_;
};

}  // namespace job
