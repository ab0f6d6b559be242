// Takes the place of `waitpid`, which the keeper first calls when it has closed its stderr.
#include <sys/types.h>

#include <climits>
#include <vector>

namespace {

volatile int one = 1;

[[maybe_unused]] int addressFault() {
  const std::vector<int> single(one);
  return *(single.data() + one);
}

[[maybe_unused]] int undefinedFault() { return INT_MAX + one; }

}  // namespace

extern "C" pid_t __wrap_waitpid(pid_t /*pid*/, int* /*status*/, int /*options*/) { return FAULT(); }
