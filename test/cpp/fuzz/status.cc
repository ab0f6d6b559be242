#include <string>

#include "fuzz.h"
#include "linux/proc_text.h"

static void fuzz(std::string_view input) {
  for (const pid_t pid : job::parseStatusPids(input)) REQUIRE(pid > 0);
  // No other line has a say.
  const std::string text = "Name:\tsh\nNSpid:\t70\t2\n" + std::string(input);
  REQUIRE((job::parseStatusPids(text) == std::vector<pid_t>{70, 2}));

  job::parseDispositions(std::string(input));
  const auto masks =
      job::parseDispositions("Name:\tSigIgn:1\nSigBlk:\t4\nSigIgn:\t2\nSigCgt:\ta0\n" + std::string(input));
  REQUIRE(masks && masks->ignored == 2 && masks->handled == 0xa4);
}
