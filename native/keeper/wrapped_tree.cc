#include "wrapped_tree.h"

#include <algorithm>

#include "in_turn.h"

namespace job {

void WrappedTree::spare(std::string_view pids) {
  const std::string list = "," + std::string(pids) + ",";
  for (const ProcessInfo& member : whole_.members()) {
    if (list.find("," + std::to_string(member.pid) + ",") != std::string::npos)
      wrappers_[member.pid] = member.startTime;
  }
}

void WrappedTree::askWrappersLast(int signal) {
  if (wrappers_.empty()) return;
  signal_ = signal;
  lastListed_ = members();
  nextLook_ = askedAt_ = now();
}

// A listing misses the child of a member that dies during it, since a sandbox's init adopts that child. So it
// is trusted only if it began after the death of all that the last one had.
bool WrappedTree::haveOthersGone() {
  const auto stillRuns = [](const ProcessInfo& member) {
    const auto current = os::readProcess(member.pid);
    return current && current->startTime == member.startTime && current->runs();
  };
  if (std::any_of(lastListed_.begin(), lastListed_.end(), stillRuns)) return false;
  lastListed_ = members();
  return ofRunning(lastListed_, &ProcessInfo::pid).empty();
}

// A wrapper may be about to tell how its child has ended, and usually ends by itself then. The child's end
// wakes it, so it stays busy until it has told, however long it is kept from a processor.
bool WrappedTree::isWrappersTurn() {
  constexpr int64_t kPatience = 250 * kMicrosPerMs;
  if (!haveOthersGone()) return false;
  turnAt_ = std::min(turnAt_, now() + kPatience);
  if (rootExited_) return true;
  if (now() < turnAt_) return false;
  const std::vector<ProcessInfo> left = whole_.members();
  return std::none_of(left.begin(), left.end(), [](const ProcessInfo& member) { return member.isBusy(); });
}

Tree::News WrappedTree::collect() {
  // The others are the wrappers' children, so the keeper hears nothing of their exits.
  if (now() >= nextLook_) {
    constexpr int64_t kLongestPause = 50 * kMicrosPerMs;
    nextLook_ = now() + std::clamp((now() - askedAt_) / 2, kMicrosPerMs, kLongestPause);
    if (isWrappersTurn()) {
      nextLook_ = kNever;
      whole_.stop(signal_);
    }
  }
  News news = whole_.collect();
  rootExited_ |= news.rootExit.has_value();
  return news;
}

void WrappedTree::stop(int signal) {
  if (wrappers_.empty()) return whole_.stop(signal);
  InTurn().ask(members(), signal, true);
}

void WrappedTree::broadcast(int signal) {
  if (wrappers_.empty()) return whole_.broadcast(signal);
  for (const ProcessInfo& member : members()) {
    if (!isKeeper(member)) signalIfSame(member.pid, member.startTime, {signal});
  }
}

void WrappedTree::kill() {
  nextLook_ = kNever;
  whole_.kill();
}

bool WrappedTree::isWrapper(const ProcessInfo& member) const {
  const auto wrapper = wrappers_.find(member.pid);
  return wrapper != wrappers_.end() && wrapper->second == member.startTime;
}

std::vector<ProcessInfo> WrappedTree::members() {
  std::vector<ProcessInfo> all = whole_.members();
  const auto isSpared = [this](const ProcessInfo& member) { return isWrapper(member); };
  all.erase(std::remove_if(all.begin(), all.end(), isSpared), all.end());
  return all;
}

}  // namespace job
