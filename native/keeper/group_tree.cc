#include "group_tree.h"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

namespace job {
namespace {

constexpr int64_t kLongestPause = 250 * kMicrosPerMs;
// A session whose known members have all gone stays the job's only from one look to the next.
constexpr int64_t kSessionMemory = 2 * kLongestPause;

bool anyRuns(const std::vector<ProcessInfo>& members) {
  return std::any_of(members.begin(), members.end(), [](const ProcessInfo& member) { return member.runs(); });
}

bool isKeeper(const ProcessInfo& process) { return process.name == kKeeperName; }

// Moves the keepers of nested jobs out of `members`, and drops what they keep. Parents come before their
// children.
std::vector<ProcessInfo> takeNestedKeepers(std::vector<ProcessInfo>& members) {
  std::vector<ProcessInfo> keepers;
  std::vector<ProcessInfo> others;
  std::unordered_set<pid_t> nested;
  for (const ProcessInfo& member : members) {
    const bool kept = nested.count(member.ppid) > 0 || nested.count(member.sid) > 0;
    if (kept || isKeeper(member)) nested.insert(member.pid);
    if (!kept) (isKeeper(member) ? keepers : others).push_back(member);
  }
  members = std::move(others);
  return keepers;
}

}  // namespace

GroupTree::GroupTree(pid_t root, Witness& witness)
    : root_(root), witness_(witness), hostSession_(getsid(0) == getpid() ? 0 : getsid(0)) {}

Tree::News GroupTree::collect() {
  News news;
  int status = 0;
  if (!rootReaped_ && waitpid(root_, &status, WNOHANG) == root_) {
    rootReaped_ = true;
    news.rootStatus = status;
    witness_.dismiss();
    lookingSince_ = now();
  }
  // Only the root's exit is an event. The others must be looked for.
  if (rootReaped_) {
    news.empty = looksEmpty();
    lookLater();
  }
  return news;
}

bool GroupTree::looksEmpty() {
  const auto seenEmpty = [this] {
    const auto members = snapshot();
    return members && !anyRuns(*members);
  };
  if (!seenEmpty()) return false;
  // A table is not read in one instant, so it can miss a member that forks and exits. Anything but ESRCH
  // (macOS says EPERM for a group of zombies) calls for a second look.
  return (killpg(root_, 0) != 0 && errno == ESRCH) || seenEmpty();
}

std::optional<GroupTree::Members> GroupTree::snapshot() {
  auto table = os::readProcessTable();
  if (!table) return std::nullopt;
  // Oldest first, which puts parents before their children.
  std::stable_sort(table->begin(), table->end(),
                   [](const ProcessInfo& a, const ProcessInfo& b) { return a.startTime < b.startTime; });
  const auto isKnown = [this](const ProcessInfo& process) {
    const auto known = startTimes_.find(process.pid);
    return (known != startTimes_.end() && known->second == process.startTime) ||
           (!rootReaped_ && process.pid == root_);
  };

  const pid_t self = getpid();
  std::unordered_set<pid_t> sessions;
  if (now() - snapshotAt_ < kSessionMemory) sessions = sessions_;
  for (const ProcessInfo& process : *table) {
    // A stranger has this id now, so the session that had it is over.
    if (!isKnown(process)) sessions.erase(process.pid);
  }
  if (hostSession_ == 0) sessions.insert(self);

  std::unordered_map<pid_t, int64_t> found;
  for (size_t before = SIZE_MAX; before != found.size();) {
    before = found.size();
    for (const ProcessInfo& process : *table) {
      const auto parent = found.find(process.ppid);
      const bool ofMember = parent != found.end() && parent->second <= process.startTime;
      if (process.pid == self || !(ofMember || isKnown(process) || sessions.count(process.sid) > 0)) continue;
      found.emplace(process.pid, process.startTime);
      if (process.sid > 0 && process.sid != hostSession_) sessions.insert(process.sid);
    }
  }

  Members members;
  sessions_.clear();
  for (ProcessInfo& process : *table) {
    if (found.count(process.pid) == 0) continue;
    if (sessions.count(process.sid) > 0) sessions_.insert(process.sid);
    members.push_back(std::move(process));
  }
  startTimes_ = std::move(found);
  snapshotAt_ = now();
  return members;
}

void GroupTree::send(const Members& members, Signal signal) const {
  std::unordered_set<pid_t> groups;
  for (const ProcessInfo& member : members) {
    if (!member.runs() || groups.count(member.pgid) > 0) continue;
    const os::ProcessHandle handle(member.pid);
    const auto current = os::readProcess(member.pid);
    if (!current || current->startTime != member.startTime) continue;
    if (sessions_.count(current->sid) == 0 || current->pgid <= 1 || current->pgid == getpid()) {
      signal.to(handle);
    } else if (groups.insert(current->pgid).second && current->pgid != root_) {
      signal.toGroup(current->pgid);
    }
  }
  // The root's group goes last: until then its members are the evidence for the others.
  if (groups.count(root_) > 0 || (!rootReaped_ && hostSession_ == 0)) signal.toGroup(root_);
  if (!rootReaped_ && members.empty() && hostSession_ != 0) signal.toChild(root_);
}

void GroupTree::stop(int signal) {
  Members all = members();
  if (signal != SIGKILL) {
    for (const ProcessInfo& keeper : takeNestedKeepers(all)) {
      signalIfSame(keeper.pid, keeper.startTime, {SIGTERM, true});
    }
  }
  send(all, {signal, true});
  if (rootReaped_) lookSoon();
}

void GroupTree::broadcast(int signal) {
  Members all = members();
  all.erase(std::remove_if(all.begin(), all.end(), isKeeper), all.end());
  send(all, {signal});
}

void GroupTree::kill() {
  send(members(), {SIGKILL});
  if (std::exchange(killing_, true)) {
    lookLater();
  } else {
    lookSoon();
  }
}

std::vector<ProcessInfo> GroupTree::members() { return snapshot().value_or(Members{}); }

void GroupTree::lookSoon() {
  lookingSince_ = now();
  lookLater();
}

void GroupTree::lookLater() {
  nextLook_ = now() + std::clamp((now() - lookingSince_) / 2, kMicrosPerMs, kLongestPause);
}

}  // namespace job
