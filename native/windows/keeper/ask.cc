#include "ask.h"

#include <algorithm>

namespace job {
namespace {

constexpr ending::Ms kStartUpMs = 1000;
constexpr DWORD kRetryMs = 10;

bool contains(const std::vector<DWORD>& pids, DWORD pid) {
  return std::count(pids.begin(), pids.end(), pid) > 0;
}

// Ctrl-C goes to all who use a console, and a member may have attached itself to the host's or a stranger's.
bool pressCtrlC(const Job& job, const std::vector<DWORD>& members, std::vector<DWORD>& reached) {
  std::vector<DWORD> users(members.size() + 64);
  const DWORD count = GetConsoleProcessList(users.data(), static_cast<DWORD>(users.size()));
  if (count == 0 || count > users.size()) return false;
  users.resize(count);
  const std::vector<DWORD> newer = job.pids();
  for (const DWORD pid : users) {
    if (pid != GetCurrentProcessId() && !contains(members, pid) && !contains(newer, pid)) return false;
  }
  reached.insert(reached.end(), users.begin(), users.end());
  return GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
}

bool closeWindows(const std::vector<DWORD>& members) {
  const auto findWindow = systemFunction<decltype(FindWindowExW)>(L"user32.dll", "FindWindowExW");
  const auto processOf =
      systemFunction<decltype(GetWindowThreadProcessId)>(L"user32.dll", "GetWindowThreadProcessId");
  const auto relativeOf = systemFunction<decltype(GetWindow)>(L"user32.dll", "GetWindow");
  const auto classOf = systemFunction<decltype(GetClassNameA)>(L"user32.dll", "GetClassNameA");
  const auto post = systemFunction<decltype(PostMessageW)>(L"user32.dll", "PostMessageW");
  if (!findWindow || !processOf || !relativeOf || !classOf || !post) return false;
  // All are listed first, since a window that has closed ends the walk. One that is raised can prolong it.
  constexpr int kMostWindows = 65536;
  std::vector<HWND> windows;
  HWND window = nullptr;
  for (int step = 0; step < kMostWindows && (window = findWindow(nullptr, window, nullptr, nullptr));
       step++) {
    DWORD pid = 0;
    char name[32]{};
    processOf(window, &pid);
    classOf(window, name, sizeof name);
    // A console's window passes for that of its first user, and closing it would end them all with no grace.
    const bool isConsole = std::string_view(name).find("ConsoleWindow") != std::string_view::npos;
    if (contains(members, pid) && !relativeOf(window, GW_OWNER) && !isConsole) windows.push_back(window);
  }
  for (HWND found : windows) post(found, WM_CLOSE, 0, 0);
  return !windows.empty();
}

bool askOnce(const Job& job) {
  // Held open, so that none of their pids can pass to a stranger meanwhile.
  std::vector<Process> held;
  std::vector<DWORD> members;
  for (Process& process : job.open(job.pids())) {
    const std::wstring path = process.imagePath();
    if (path.empty() || isConsoleHost(path)) continue;
    members.push_back(process.pid);
    held.push_back(std::move(process));
  }
  bool asked = false;
  std::vector<DWORD> reached;
  for (const DWORD pid : members) {
    if (contains(reached, pid) || !AttachConsole(pid)) continue;
    SetConsoleCtrlHandler(nullptr, TRUE);
    asked |= pressCtrlC(job, members, reached);
    FreeConsole();
  }
  return closeWindows(members) || asked;
}

}  // namespace

void askToStop(const Job& job, ending::Ms deadline) {
  deadline = std::min(deadline, nowMs() + kStartUpMs);
  while (!askOnce(job) && !job.isEmpty() && nowMs() < deadline) Sleep(kRetryMs);
}

}  // namespace job
