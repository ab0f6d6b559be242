#include "common/labelled.h"
#include "fuzz.h"

// The memory figures of /proc, and the files of a cgroup.
static void fuzz(std::string_view input) {
  for (const std::string_view label : {"Pss:", "usage_usec ", ""}) {
    const auto sum = job::sumOf(label, input);
    REQUIRE(!sum || (*sum >= 0 && *sum <= job::kMostAmount));
  }
  // smaps has the names of mapped files, which a process chooses. No such line adds to a figure.
  std::string name(input);
  std::replace(name.begin(), name.end(), '\n', ' ');
  REQUIRE(job::sumOf("Pss:", "Pss: 3 kB\n1000-2000 r--p 0 0:0 0 /" + name + "\nPss: 4 kB\n") == 7);
}
