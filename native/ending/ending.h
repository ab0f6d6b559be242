// How a job ends: a pure function from a state, an event and the plan to a state and effects. Whoever owns
// the job feeds it and carries the effects out, in order. lib/backends/hosted/ending.ts is its twin, and
// test/ending runs the same cases against both.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace job::ending {

// A span, or a moment on the owner's monotonic clock.
using Ms = double;
constexpr Ms kNever = std::numeric_limits<Ms>::infinity();

enum class Leftovers : uint8_t { kStop, kKill, kWait, kRelease, kKeep };
enum class OnHostExit : uint8_t { kStop, kKill, kContinue };
enum class StopOrder : uint8_t { kAll, kParentsFirst };
enum class Reason : uint8_t { kExit, kTerminate, kKill, kTimeout, kAbort, kLimit, kLease };

// What a job can exceed. The first three are held against the whole tree, and have an amount each.
enum class Limit : uint8_t { kMemoryBytes, kProcesses, kCpuMs, kLingerMs };
using Amounts = std::array<double, 3>;
inline double amountOf(Limit limit, const Amounts& amounts) { return amounts[static_cast<size_t>(limit)]; }

struct Overrun {
  Limit limit = Limit::kMemoryBytes;
  double used = 0;
};

struct Plan {
  Ms timeoutMs = 0;  // 0: none
  Ms graceMs = 0;
  Ms confirmMs = 0;
  // After the root's exit: how long busy background work may go on, and how long helpers may.
  Ms lingerMs = 0;
  Ms helperMs = 0;
  // With `standsIn`: how long a tree that was signalled along with its host gets to finish by itself.
  Ms interruptMs = 0;
  // The program knows nothing of the job, and takes the owner for the root's parent.
  bool standsIn = false;
  Leftovers leftovers = Leftovers::kStop;
  OnHostExit onHostExit = OnHostExit::kStop;
  StopOrder stopOrder = StopOrder::kAll;
  Amounts limits{};  // 0: none
  // How many can work for the job at once.
  double cores = 1;
  // False where there is nothing gentler than a kill.
  bool canAsk = true;
  // The owner ends with the host, so a grace after the host's end holds the host up.
  bool holdsHost = false;

  // The root's exit is the end of its background work.
  bool endsLeftovers() const { return leftovers == Leftovers::kStop || leftovers == Leftovers::kKill; }
};

// Phases only advance.
enum class Phase : uint8_t {
  kRunning,
  kLingering,    // The root has exited, and the others may be finishing its work.
  kKept,         // Only background work is left, and it stays.
  kInterrupted,  // The terminal has signalled the root along with the host, and the root may be at work on
                 // it.
  kStopping,
  kEmptying,  // No member is left, but the owner has yet to see the last of the job go.
  kKilling,
  kEnded,
};

struct State {
  Phase phase = Phase::kRunning;
  Reason reason = Reason::kExit;  // The first cause.
  bool rootExited = false;
  Ms confirmMs = 0;
  Ms timeoutAt = kNever;
  Ms stopAt = kNever;  // Of a stop that was ordered for later.
  Ms killAt = kNever;  // Of a shutdown that waits for helpers.
  Ms phaseEndsAt = kNever;
  Ms lookAt = kNever;
  Ms askRestAt = kNever;
  Ms sampleAt = kNever;
  std::optional<Overrun> overrun{};  // Only if it is the first cause.
  bool outputClosed = false;
  bool hostGone = false;

  // The rest is for kLingering.
  Ms lookedAt = 0;
  Ms idleSince = 0;
  Ms restingSince = 0;
  // What counts against `lingerMs` and `helperMs`.
  Ms lingeredMs = 0;
  Ms helpedMs = 0;
  // When the background work that holds a reader's pipe open gets KILL. Never, until it has been asked.
  Ms killWritersAt = kNever;
  bool helping = false;  // The last look found a helper to wait for.
  bool readers = false;  // It found members that read a pipe which background work holds open.
  bool askedWriters = false;
  bool killedWriters = false;
  bool drained = false;  // From here on nobody is a helper.
  bool leaving = false;  // The job is to end once its helpers have.
};

// Whether any member has been at work since the last look. kStalled: one is held up by the job's own reader.
enum class Activity : uint8_t { kBusy, kIdle, kStalled, kUnseen };

// What a look has found of helpers, which finish the root's output. posix/activity.h says who counts as one.
enum class Helpers : uint8_t {
  kNone,
  kSettling,  // None yet, but a member has only just been forked, or is still passing input on.
  kWorking,
  kResting,  // They have nothing left to read, and do next to no work.
  kStalled,
  kUnseen,  // The system does not show a process's stdin.
};

struct Event {
  enum class Type : uint8_t {
    kStop,
    kStopLater,
    kShutDown,  // A stop that lets helpers finish first, and whose times bind an ending that is under way.
    kKill,
    kSetTimeout,
    kAmend,
    kRootExit,
    kGone,
    kHostGone,
    kOutputClosed,
    kLooked,
    kSampled,
    kRefused,
    kClock
  };
  Type type = Type::kClock;
  // For kStop, kShutDown and kKill.
  Reason reason = Reason::kTerminate;
  std::optional<Ms> graceMs{};
  std::optional<Ms> confirmMs{};
  // For kStopLater and kSetTimeout, counted from now. To the latter, 0 is none.
  Ms timeoutMs = 0;
  // For kRootExit.
  bool othersRemain = false;
  // For kHostGone: the terminal or a supervisor has signalled the root too.
  bool interrupted = false;
  // For kLooked.
  Activity activity = Activity::kUnseen;
  Helpers helpers = Helpers::kUnseen;
  bool readers = false;
  // For kSampled, with the CPU time that the sample took.
  Amounts used{};
  Ms costMs = 0;
  // For kRefused: the kernel has held the tree to this limit, and `used` has what it had by then.
  Limit limit = Limit::kMemoryBytes;
};

enum class Effect : uint8_t {
  kTellStop,  // These two tell the host that the ending has begun, for the state's reason.
  kTellKill,
  kTellEscalation,
  kTellUnfinished,  // A helper has become background work, so the output so far may be short.
  kTellDrained,     // The root and its helpers have exited, and others remain.
  kLook,            // Answer with kLooked.
  kSample,          // Answer with kSampled or kRefused.
  kListLeftovers,   // While the job lingers, only the writers of the last look.
  kAskAll,          // Send each member the stop request, once.
  kAskOrphans,      // Send it to each that has not had it, and whose parent has gone.
  kAskWriters,      // Send it to each of the last look but the readers, whose input then ends.
  kKillWriters,     // Send KILL to the same.
  kAskRest,         // Send it to each that has not had it.
  kKill,            // Kill every member, and go on until the tree is gone.
  kGiveUp,          // Report the survivors. Killing goes on.
  kRelease,
  kFinish,
};

struct Step {
  State state;
  std::vector<Effect> effects;
};

State start(const Plan& plan, Ms now);
Step step(const State& state, const Event& event, const Plan& plan, Ms now);
// When a kClock event is due. An earlier one does nothing.
Ms dueAt(const State& state);

}  // namespace job::ending
