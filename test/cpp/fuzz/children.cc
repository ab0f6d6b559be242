#include <string>

#include "fuzz.h"
#include "linux/proc_text.h"

static void fuzz(std::string_view input) {
  std::vector<pid_t> pids;
  job::parseChildren(input, pids);
  std::string written;
  for (const pid_t pid : pids) {
    REQUIRE(pid > 0 && input.find(std::to_string(pid)) != std::string_view::npos);
    written += std::to_string(pid) + " ";
  }
  std::vector<pid_t> again;
  job::parseChildren(written, again);
  REQUIRE(again == pids);
}
