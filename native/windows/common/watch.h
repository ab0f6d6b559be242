#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <vector>

#include "job.h"

namespace sij {

// Milliseconds on a clock that every process of the system shares, and that is never set.
inline double NowMs() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

enum class Leftovers : std::uint8_t { kEnd, kWait, kRelease };

struct Plan {
  // By NowMs. 0: none.
  double deadline_ms = 0;
  Leftovers leftovers = Leftovers::kEnd;
};

struct Event {
  enum class Type : std::uint8_t { kRootExit, kTimeout, kGone };
  Type type = Type::kGone;
  DWORD exit_code = 0;
  bool terminated = false;
  bool others_remain = false;
};

// Follows one job to its end and carries out its plan: in the host on a thread of its own, and in the keeper
// once the host has gone. One thread may be in Wait while another calls the rest.
class Watch {
 public:
  // Made ahead of the root, so that nothing can fail once the root runs.
  explicit Watch(Job job);
  void Follow(Process root, Plan plan);

  const Job& job() const { return job_; }
  const Process& root() const { return root_; }

  // Looks at the job and acts on what it sees. True if there are events to take.
  bool Advance();
  std::vector<Event> TakeEvents();
  // Blocks until Advance may have something to do. False once the job is gone or the watch is cancelled.
  bool Wait();
  void Cancel();

  void Terminate();
  bool TerminateRoot();
  void AwaitTerminated(double wait_ms);
  // The plan has let the members go, and nobody has terminated them since.
  bool IsReleased();
  std::vector<ProcessFacts> leftovers();

 private:
  void OnRootExit();
  void TerminateLocked();
  void Sweep();
  void Wake();
  HANDLE FirstDying();
  bool ClockRuns() const { return plan_.deadline_ms > 0 && !terminated_ && !released_; }

  const Job job_;
  const Handle wake_;
  const Handle port_;
  Process root_;
  Plan plan_;

  std::mutex mutex_;
  std::vector<Event> events_;
  // The job's count drops before a terminated process has let go of its files, so each is awaited as well.
  // The handles stay open to the end, since another thread may be waiting on one.
  std::vector<Process> dying_;
  size_t dead_count_ = 0;
  std::vector<ProcessFacts> leftovers_;
  bool root_exited_ = false;
  bool root_terminated_ = false;
  bool terminated_ = false;
  bool released_ = false;
  bool over_ = false;
};

}  // namespace sij
