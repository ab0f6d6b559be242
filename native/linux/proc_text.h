// Parsers for the text of /proc.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "../posix/dispositions.h"
#include "../posix/os.h"

namespace job {

struct ProcUnits {
  int64_t microsPerTick;
  int64_t bytesPerPage;
};

// /proc/PID/stat
std::optional<ProcessInfo> parseStat(std::string_view line, ProcUnits units);

// /proc/PID/task/TID/children. Appends positive pids only, since 0 and less mean whole groups to `kill`.
void parseChildren(std::string_view text, std::vector<pid_t>& pids);

// /proc/PID/status: the process's pid in each namespace, from that of this /proc inwards. Before Linux 4.1,
// only the first.
std::vector<pid_t> parseStatusPids(std::string_view text);

// /proc/PID/status
std::optional<Dispositions> parseDispositions(const std::string& status);

}  // namespace job
