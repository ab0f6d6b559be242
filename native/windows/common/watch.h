#pragma once

#include <mutex>

#include "../../ending/wire.h"
#include "job_limits.h"

namespace job {

// On a clock that every process of the system shares, and that is never set.
ending::Ms nowMs();

// How far a job's ending has come: all that a keeper needs to go on with it. The addon and the keeper are
// built together, so it travels as it is.
struct Course {
  ending::Plan plan;
  ending::State state;
  // Whatever is in the job, or turns up there, is terminated.
  bool sweeping = false;
  // How many stop requests there have been. The keeper makes them: a process can be on one console only.
  unsigned asks = 0;

  bool needsKeeper() const { return plan.canAsk || plan.onHostExit == ending::OnHostExit::kContinue; }
};
static_assert(std::is_trivially_copyable_v<Course>);

// The plan of a `plan` or `spawn` message, as Windows can keep it.
void readWindowsPlan(Fields& fields, ending::Plan& plan);

// A `LinkEvent` of lib/addon/windows-addon.ts.
struct News {
  const char* type = "";
  const char* reason = "";
  std::vector<ProcessInfo> members{};
  DWORD exitCode = 0;
  bool terminated = false;
  std::optional<ending::Overrun> overrun{};
};

// Watches a job to its end: it tells the ending what happens, and carries out what that decides. It runs on a
// thread of the host, and in the keeper once the host has gone. One thread may be in `wait` while another
// calls the rest.
class Watch {
 public:
  // Set before the first call of a method. `wake` is an event that resets itself.
  Job job;
  Limits limits;
  Process root;
  Handle wake;

  void follow(const Course& course) { course_ = course; }
  Course course();
  // Writes the course to a keeper, now and whenever it may have changed.
  void mirrorTo(HANDLE pipe);

  // Looks at the job and the clock, and then takes `order`, if there is one. True if there is news.
  bool advance(std::string_view order = {});
  void onHostGone();
  std::vector<News> takeNews();
  // Blocks until `advance` may have something to do. False once the job is over or the watch is cancelled.
  // A completion routine of this thread ends it too.
  bool wait(ending::Ms longestMs = ending::kNever);
  void cancel();

  // These two stand for signals, so they decide nothing.
  bool signalAll(bool askOnly);
  bool terminateRoot();
  void awaitTerminated(ending::Ms waitMs);

 private:
  // Unlike the standard one, it throws nothing.
  struct Mutex {
    SRWLOCK slim = SRWLOCK_INIT;
    void lock() { AcquireSRWLockExclusive(&slim); }
    void unlock() { ReleaseSRWLockExclusive(&slim); }
  };

  void collect();
  void onRootExit();
  void feed(const ending::Event& event);
  void perform(ending::Effect effect);
  void end(const char* type);
  void look();
  void sweep();
  void gather();
  void mirror() const;

  Mutex mutex_;
  Course course_;
  HANDLE mirror_ = nullptr;
  std::vector<News> news_;
  // The job's count drops before a process has let go of its files, so each is awaited as well.
  std::vector<Process> awaited_;
  std::optional<uint64_t> workDone_;
  ending::Ms pollMs_ = 1;
  bool rootTerminated_ = false;
  bool over_ = false;
};

}  // namespace job
