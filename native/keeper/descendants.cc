#include "descendants.h"

#include <algorithm>
#include <csignal>

#include "outliving.h"
#include "tree.h"

namespace job {

Descendants::Descendants(Nested nested, pid_t except) : nested_(nested), seen_{except} {
  // A parent that exits during the walk hands its children to the keeper, so the keeper's are listed again.
  constexpr int kRounds = 4;
  size_t next = 0;
  for (int round = 0; round < kRounds; round++) {
    add(lineage_.ownChildren());
    if (next == nodes_.size()) break;
    while (next < nodes_.size()) expand(next++);
  }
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

void Descendants::send(Signal signal, pid_t group) {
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
    const bool reached = group != 0 && node.pgid == group && getpgid(node.pid) == group;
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
