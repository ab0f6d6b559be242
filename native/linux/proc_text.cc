#include "proc_text.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "../common/number.h"

namespace job {
namespace {

// Field numbers as in proc(5).
enum Field {
  kState = 3,
  kPpid = 4,
  kPgid = 5,
  kSid = 6,
  kUserTicks = 14,
  kSystemTicks = 15,
  kReapedUserTicks = 16,
  kReapedSystemTicks = 17,
  kThreads = 20,
  kStartTime = 22,
  kResidentPages = 24,
};

std::string_view takeWord(std::string_view& text) {
  const size_t end = std::min(text.find_first_of(" \t\n"), text.size());
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return word;
}

std::optional<uint64_t> maskAfter(const std::string& status, std::string_view label) {
  const size_t at = status.find(label);
  if (at == std::string::npos) return std::nullopt;
  return strtoull(status.c_str() + at + label.size(), nullptr, 16);
}

}  // namespace

std::optional<ProcessInfo> parseStat(std::string_view line, ProcUnits units) {
  // The name can hold anything, brackets and newlines too; nothing after it holds a bracket.
  const size_t open = line.find(" (");
  const size_t close = line.rfind(") ");
  if (open == std::string_view::npos || close == std::string_view::npos || close < open + 2)
    return std::nullopt;

  std::array<std::string_view, kResidentPages + 1> words;
  std::string_view rest = line.substr(close + 2);
  for (size_t field = kState; field < words.size(); field++) words[field] = takeWord(rest);

  bool ok = words[kState].size() == 1;
  const auto id = [&](std::string_view word) {
    const auto value = parseNumber<int>(word);
    ok = ok && value.has_value();
    return value.value_or(0);
  };
  // Bounded, so that no sum or product below can overflow.
  const auto amount = [&](Field field) {
    const auto value = parseNumber(words[field]);
    ok = ok && value.has_value();
    return std::clamp<int64_t>(value.value_or(0), 0, int64_t{1} << 40);
  };

  ProcessInfo info;
  info.pid = id(line.substr(0, open));
  info.ppid = id(words[kPpid]);
  info.pgid = id(words[kPgid]);
  info.sid = id(words[kSid]);
  info.threads = id(words[kThreads]);
  info.startTime = amount(kStartTime);
  info.residentBytes = amount(kResidentPages) * units.bytesPerPage;
  info.cpuMicros = (amount(kUserTicks) + amount(kSystemTicks)) * units.microsPerTick;
  info.reapedCpuMicros = (amount(kReapedUserTicks) + amount(kReapedSystemTicks)) * units.microsPerTick;
  if (!ok || info.pid <= 0) return std::nullopt;
  info.state = words[kState][0];
  info.name = line.substr(open + 2, close - open - 2);
  // The fields of a message end at NUL.
  std::replace(info.name.begin(), info.name.end(), '\0', '?');
  return info;
}

void parseChildren(std::string_view text, std::vector<pid_t>& pids) {
  while (!text.empty()) {
    const pid_t pid = parseNumber<pid_t>(takeWord(text)).value_or(0);
    if (pid > 0) pids.push_back(pid);
  }
}

std::vector<pid_t> parseStatusPids(std::string_view text) {
  std::vector<pid_t> pids;
  // The kernel escapes a newline in the name, so no line can be forged.
  for (const std::string_view label : {"\nNSpid:", "\nPid:"}) {
    const size_t start = text.find(label);
    if (start == std::string_view::npos) continue;
    const std::string_view rest = text.substr(start + label.size());
    parseChildren(rest.substr(0, rest.find('\n')), pids);
    break;
  }
  return pids;
}

std::optional<Dispositions> parseDispositions(const std::string& status) {
  const auto ignored = maskAfter(status, "\nSigIgn:");
  const auto caught = maskAfter(status, "\nSigCgt:");
  if (!ignored || !caught) return std::nullopt;
  const uint64_t blocked = maskAfter(status, "\nSigBlk:").value_or(0);
  // dash and `posix_spawn` block every signal while they start a child. One that waits for signals is asleep.
  constexpr uint64_t kAllStandard = 0x7ffbfeff;  // All but KILL and STOP.
  const bool isSpawning =
      (blocked & kAllStandard) == kAllStandard && status.find("\nState:\tS") == std::string::npos;
  return Dispositions{*ignored, *caught | (isSpawning ? 0 : blocked)};
}

}  // namespace job
