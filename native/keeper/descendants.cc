#include "descendants.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdint>

#include "outliving.h"
#include "tree.h"

namespace job {

Descendants::Descendants(Nested nested, pid_t group, pid_t except)
    : nested_(nested), group_(group), seen_{except} {
  // A parent that exits during the walk hands its children to the keeper, so the keeper's are listed again.
  constexpr int kRounds = 4;
  size_t next = 0;
  for (int round = 0; round < kRounds; round++) {
    add(lineage_.ownChildren());
    if (next == nodes_.size()) break;
    while (next < nodes_.size()) {
      expand(next++);
      if (takeWholeGroup(nodes_[next - 1])) return;
    }
  }
}

// Most large trees are one process group, and then the walk can end early. A nested keeper, which must be
// asked before the group, has a group of its own.
bool Descendants::takeWholeGroup(const Node& last) {
  // Expanding a node costs about as much as looking at this many processes of the system.
  constexpr size_t kProcessesPerNode = 3;
  if (!last.isDead && last.pgid != group_) nextTryAt_ = SIZE_MAX;
  // The first child of a wide tree shows whether its siblings have left the group too.
  if (group_ == 0 || nodes_.size() < nextTryAt_ || last.pid == group_) return false;
  nextTryAt_ = 2 * nodes_.size();
  const auto members = lineage_.allInGroup(group_, nodes_.size() * kProcessesPerNode);
  if (!members) return false;
  nodes_.clear();
  for (const pid_t pid : *members) nodes_.push_back({pid, group_});
  seen_.insert(members->begin(), members->end());
  return true;
}

void Descendants::add(const std::vector<pid_t>& pids) {
  for (const pid_t pid : pids) {
    if (seen_.insert(pid).second && !isSpared(pid)) nodes_.push_back({pid});
  }
}

void Descendants::expand(size_t index) {
  Node& node = nodes_[index];
  // Members can make zombies faster than their files can be read.
  node.isDead = Lineage::isOwnZombie(node.pid);
  if (node.isDead) return;
  const std::vector<pid_t> children = lineage_.childrenOf(node.pid);
  node.pgid = getpgid(node.pid);
  // A keeper with a job has children and leads a group; the others are spared the reading of their name.
  if (nested_ != Nested::kTreatAlike && !children.empty() && node.pgid == node.pid) {
    const auto process = lineage_.describe(node.pid);
    node.isKeeper = process && isKeeper(*process);
  }
  if (!node.isKeeper || nested_ != Nested::kLeaveToKeeper) add(children);
}

void Descendants::send(Signal signal) {
  pid_t group = group_;
  // Nested keepers go first: one that saw its host die before the request came would not keep the grace.
  for (const Node& node : nodes_) {
    if (!node.isKeeper || nested_ != Nested::kLeaveToKeeper) continue;
    lineage_.send(node.pid, {SIGTERM, true});
    // Its job may be on a terminal: the members are then in their host's group, and would be signalled twice.
    group = 0;
  }
  signal.toGroup(group);

  // Bounds the chase after a member that forks without end.
  const size_t most = 2 * nodes_.size() + 64;
  for (size_t index = 0; index < std::min(nodes_.size(), most); index++) {
    const Node node = nodes_[index];
    if (node.isDead) continue;
    // One that left the group since it was listed has missed the group's signal.
    const pid_t pgid = getpgid(node.pid);
    const bool reached = group != 0 && node.pgid == group && (pgid == group || (pgid < 0 && errno == ESRCH));
    if (reached || node.isKeeper) continue;
    // It has had no signal yet, so what it started since the listing is no clean-up and must be signalled
    // too.
    expand(index);
    if (!nodes_[index].isKeeper || nested_ == Nested::kLeaveToKeeper) lineage_.send(node.pid, signal);
  }
}

std::vector<ProcessInfo> Descendants::describe() const {
  std::vector<ProcessInfo> processes;
  const pid_t self = getpid();
  for (const Node& node : nodes_) {
    auto process = lineage_.describe(node.pid);
    if (process && (process->ppid == self || seen_.count(process->ppid) > 0))
      processes.push_back(std::move(*process));
  }
  return processes;
}

}  // namespace job
