#include "linux/proc_text.h"

#include <string>

#include "check.h"

using namespace job;

namespace {

constexpr ProcUnits kUnits{10000, 4096};

std::string statLine(const std::string& name, const std::string& state = "S", const char* threads = "1") {
  return "42 (" + name + ") " + state + " 7 8 9 0 -1 4194304 90 0 0 0 2 3 4 5 20 0 " + threads +
         " 0 123456 5000 10 18446744073709551615 1 1 0\n";
}

}  // namespace

TEST("a stat line gives its ids, and its amounts in bytes and microseconds") {
  const auto info = parseStat(statLine("sh"), kUnits);
  CHECK(info && info->pid == 42 && info->ppid == 7 && info->pgid == 8 && info->sid == 9);
  CHECK(info->name == "sh" && info->state == 'S' && info->threads == 1 && info->startTime == 123456);
  CHECK(info->cpuMicros == 50000 && info->reapedCpuMicros == 90000 && info->residentBytes == 40960);
}

TEST("no name can pass for the fields after it") {
  for (const char* name : {"", ") Z 1 1 1 ", "a (b) c", "two\nlines", "))", " ("}) {
    const auto info = parseStat(statLine(name), kUnits);
    CHECK(info && info->name == name && info->state == 'S' && info->ppid == 7);
  }
}

TEST("a zombie runs only while it has other threads") {
  CHECK(!parseStat(statLine("sh", "Z"), kUnits)->runs());
  CHECK(parseStat(statLine("sh", "Z", "2"), kUnits)->runs());
  CHECK(parseStat(statLine("sh", "T"), kUnits)->runs());
}

TEST("a stat line that is cut before its last needed field is refused") {
  const std::string line = statLine("sh");
  for (size_t size = 0; size <= line.find(" 10 "); size++) CHECK(!parseStat(line.substr(0, size), kUnits));
}

TEST("a status file gives a pid for each namespace, or the one pid that an old kernel shows") {
  const std::string head = "Name:\tNSpid:\\nPid: 1\nTgid:\t70\nPid:\t70\nPPid:\t3\n";
  CHECK(parseStatusPids(head + "NSpid:\t70\t70\nNSpgid:\t9\t0\n") == std::vector<pid_t>{70, 70});
  CHECK(parseStatusPids(head) == std::vector<pid_t>{70});
  CHECK(parseStatusPids("").empty());
}

TEST("a blocked signal counts as handled, unless the process has blocked them all to start a child") {
  const auto handlesTerm = [](const std::string& state, const std::string& blocked) {
    const auto its = parseDispositions("Name:\tsh\nState:\t" + state + "\nSigBlk:\t" + blocked +
                                       "\nSigIgn:\t0\nSigCgt:\t0\n");
    return its && its->handles(15);
  };
  CHECK(handlesTerm("R", "0000000000004000"));
  CHECK(handlesTerm("S", "fffffffe7ffbfeff"));
  CHECK(!handlesTerm("R", "fffffffe7ffbfeff"));
  CHECK(!handlesTerm("D", "fffffffe7ffbfeff"));
}

TEST("a children file never yields an id that kill would take for a group") {
  std::vector<pid_t> pids{5};
  parseChildren("12 0 -1 x 4294967295  13 \n", pids);
  CHECK(pids == std::vector<pid_t>{5, 12, 13});
}
