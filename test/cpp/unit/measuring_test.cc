#include <sys/wait.h>

#include <cstdlib>

#include "check.h"
#include "common/cpu_tally.h"
#include "common/labelled.h"
#include "keeper/meter.h"

using namespace job;

namespace {

ProcessInfo having(int pid, int64_t startTime, int64_t cpuMicros) {
  ProcessInfo member;
  member.pid = pid;
  member.startTime = startTime;
  member.cpuMicros = cpuMicros;
  return member;
}

// One child, which works for a moment each time that it is sent a byte, and answers.
class OneChild final : public Tree {
 public:
  OneChild() : link_(*os::openSocketPair()), pid_(fork()) {  // NOLINT(*-unchecked-optional-access)
    if (pid_ < 0) abort();
    link_[pid_ == 0 ? 0 : 1].reset();
    if (pid_ != 0) return;
    for (char byte = 0; read(link_[1].get(), &byte, 1) == 1 && write(link_[1].get(), &byte, 1) == 1;) {
    }
    _exit(0);
  }
  ~OneChild() override {
    link_[0].reset();
    waitpid(pid_, nullptr, 0);
  }

  void work() const {
    char byte = 0;
    CHECK(write(link_[0].get(), &byte, 1) == 1 && read(link_[0].get(), &byte, 1) == 1);
    while (os::readProcess(pid_).value_or(ProcessInfo{}).state == 'R') usleep(1000);
  }

  std::vector<ProcessInfo> members() override {
    listings++;
    return {os::readProcess(pid_).value_or(ProcessInfo{})};
  }
  News collect() override { return {}; }
  Instant nextLook() const override { return kNever; }
  void stop(int /*signal*/) override {}
  void broadcast(int /*signal*/) override {}
  void kill() override {}

  int listings = 0;

 private:
  Pair link_;
  pid_t pid_;
};

}  // namespace

TEST("a label counts only at the start of a line, and each time") {
  CHECK(sumOf("Pss:", "Pss:\t 3 kB\nSwapPss: 50 kB\nName: Pss: 7\nPss: 4") == 7);
  CHECK(sumOf("oom ", "oom_kill 2\noom 0\n") == 0);
  CHECK(sumOf("", "12\n") == 12);
  CHECK(!sumOf("", "max\n"));
  CHECK(!sumOf("Pss:", "Pss:"));
}

TEST("no amount overflows a sum, or takes from it") {
  CHECK(sumOf("Pss:", "Pss: 9223372036854775807\nPss: 9223372036854775807") == kMostAmount);
  CHECK(sumOf("Pss:", "Pss: 5\nPss: -9") == 5);
}

TEST("a member's time stays counted, and once, whether it goes, comes back or passes on its pid") {
  CpuTally tally;
  CHECK(tally.add({having(5, 1, 10), having(6, 1, 20)}) == 30);
  CHECK(tally.add({having(5, 1, 15)}) == 35);
  CHECK(tally.add({having(6, 1, 21)}) == 36);
  CHECK(tally.add({having(6, 2, 4)}) == 40);
}

TEST("a tree at rest is listed again as soon as a member has run, and after a while anyway") {
  OneChild tree;
  Meter meter(1e9);
  bool countsOne = true;
  const auto isListed = [&] {
    const int before = tree.listings;
    countsOne &= amountOf(ending::Limit::kProcesses, meter.sample(tree).used) == 1;
    return tree.listings > before;
  };
  const auto comesToRest = [&] {
    for (int samples = 0; samples < 1000; samples++) {
      if (!isListed()) return true;
    }
    return false;
  };
  tree.work();
  CHECK(isListed() && isListed() && comesToRest());
  tree.work();
  CHECK(isListed() && isListed() && comesToRest());
  usleep(450 * kMicrosPerMs);
  CHECK(isListed() && countsOne);
}
