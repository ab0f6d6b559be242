// Runs each test in a process of its own, since some become subreapers or reap every child.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "check.h"

namespace check {
namespace {

constexpr unsigned kPatienceSeconds = 30;

bool failed = false;

auto& tests() {
  static std::vector<std::pair<const char*, void (*)()>> all;
  return all;
}

bool passes(void (*body)()) {
  fflush(stdout);
  const pid_t pid = fork();
  if (pid == 0) {
    alarm(kPatienceSeconds);
    body();
    exit(failed ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  int status = 0;
  return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

}  // namespace

Test::Test(const char* sentence, void (*body)()) { tests().emplace_back(sentence, body); }

void fail(const char* file, int line, const char* condition) {
  printf("%s:%d: %s\n", file, line, condition);
  failed = true;
}

}  // namespace check

int main() {
  size_t passed = 0;
  for (const auto& [sentence, body] : check::tests()) {
    const bool ok = check::passes(body);
    printf("%s %s\n", ok ? "ok    " : "FAILED", sentence);
    passed += ok ? 1 : 0;
  }
  printf("%zu of %zu passed\n", passed, check::tests().size());
  return passed > 0 && passed == check::tests().size() ? EXIT_SUCCESS : EXIT_FAILURE;
}
