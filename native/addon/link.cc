#include "link.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <tuple>

#include "../posix/group_kill.h"
#include "../posix/signalling.h"
#include "start_keeper.h"
#include "thread.h"

namespace job {
namespace {

using Links = std::vector<std::unique_ptr<Link>>;

constexpr int64_t kResumeEveryMs = 10;
constexpr int64_t kRescueMs = 250;

void* reapAsTheyEnd(void* owned) {
  const std::unique_ptr<Links> links(static_cast<Links*>(owned));
  std::vector<pollfd> sockets;
  for (const auto& link : *links) sockets.push_back({link->channel().fd(), POLLIN, 0});
  for (size_t left = links->size(); left > 0;) {
    if (poll(sockets.data(), static_cast<nfds_t>(sockets.size()), -1) < 0 && errno != EINTR) break;
    for (size_t index = 0; index < sockets.size(); index++) {
      std::unique_ptr<Link>& link = (*links)[index];
      if (!link || sockets[index].revents == 0) continue;
      link->receive(0);
      if (!link->channel().ended()) continue;
      Link::reap(link->dismiss(), 0);
      link.reset();
      sockets[index].fd = -1;
      left--;
    }
  }
  return nullptr;
}

}  // namespace

pid_t Link::spawn(const std::string& path, std::vector<int> stdio, bool responsible) {
  stdio.push_back(keeperEnd());
  const pid_t pid = startKeeper(path, stdio, responsible);
  // The keeper's end of the socket stays, for another try.
  if (pid < 0) return pid;
  adopt(pid);
  adopted_ = false;
  return pid;
}

void Link::adopt(pid_t pid) {
  keeperEnd_.reset();
  pid_ = std::max(pid, 0);
  adopted_ = true;
  membership_ = Membership(pid_, getsid(0));
}

bool Link::hasKeeper() const {
  // Only an unreaped child's pid is certain, and the runtime may have reaped a keeper that it started.
  siginfo_t info{};
  if (adopted_ && waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0)
    return false;
  return pid_ > 0 && !channel_.ended();
}

void Link::resume() const {
  if (hasKeeper()) kill(pid_, SIGCONT);
}

bool Link::killRootGroup(pid_t root) const { return hasKeeper() && os::killGroupOfChild(pid_, root); }

bool Link::wait(short events, Instant deadline) const {
  for (; now() < deadline; resume()) {
    if (channel_.wait(events, std::min(deadline, afterMs(kResumeEveryMs)))) return true;
  }
  return false;
}

bool Link::flush(Instant deadline) {
  for (channel_.flush(); channel_.hasUnsent(); channel_.flush()) {
    if (!wait(POLLOUT, deadline)) return false;
  }
  return true;
}

std::vector<std::string> Link::receive(Instant deadline) {
  std::vector<std::string> messages;
  do {
    channel_.fill();
    while (auto message = channel_.next()) messages.push_back(std::move(*message));
  } while (messages.empty() && !channel_.ended() && wait(POLLIN, deadline));
  return messages;
}

std::vector<ProcessInfo> Link::findMembers() {
  auto members = pid_ == 0 ? std::nullopt : membership_.look();
  if (!members) return {};
  const auto isDead = [](const ProcessInfo& member) { return !member.runs(); };
  members->erase(std::remove_if(members->begin(), members->end(), isDead), members->end());
  return *members;
}

void Link::killMembers() {
  for (const Instant deadline = afterMs(kRescueMs); now() < deadline; poll(nullptr, 0, 1)) {
    bool again = false;
    for (const ProcessInfo& member : findMembers()) {
      // One that has just gone may have left a child.
      if (signalIfSame(member.pid, member.startTime, {SIGKILL}) || errno != EPERM) again = true;
    }
    if (!again) return;
  }
}

void Link::rememberRoot(pid_t root) {
  const auto process = os::canSeeProcesses() ? os::readProcess(root) : std::nullopt;
  if (process && process->ppid == pid_) membership_.remember(*process);
}

pid_t Link::dismiss() {
  if (pid_ == 0 || adopted_) return 0;
  // A keeper's socket ends only with its exit, so either way it runs no further.
  if (!channel_.ended()) kill(pid_, SIGKILL);
  return std::exchange(pid_, 0);
}

bool Link::reap(pid_t keeper, int flags) {
  pid_t reaped = 0;
  while ((reaped = waitpid(keeper, nullptr, flags)) < 0 && errno == EINTR) {
  }
  return reaped != 0;
}

void Link::orphan(Links links) {
  auto started = std::make_unique<Links>();
  for (auto& link : links) {
    if (link->pid_ == 0) continue;
    link->resume();
    link->channel_.flush();
    shutdown(link->channel_.fd(), SHUT_WR);
    // The loop that would have reaped it is gone.
    link->adopted_ = false;
    started->push_back(std::move(link));
  }
  if (!started->empty() && startThread(reapAsTheyEnd, started.get())) std::ignore = started.release();
}

}  // namespace job
