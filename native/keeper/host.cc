#include "host.h"

#include <fcntl.h>
#include <poll.h>

#include "../common/census.h"
#include "meter.h"

namespace job {

Host::Host(Descriptor socket) : channel_(std::move(socket)), pid_(getppid()) {
  fcntl(channel_.fd(), F_SETFD, FD_CLOEXEC);
}

void Host::signal(int number) const {
  if (pid_ <= 0 || channel_.ended()) return;
  const os::ProcessHandle handle(pid_);
  if (getppid() == pid_) handle.signal(number);
}

bool Host::makeDurable(const Plan& plan) {
  durable_ = std::make_unique<Durable>();
  if (!durable_->open(plan, channel_)) durable_.reset();
  return durable_ != nullptr;
}

void Host::tellStarted(pid_t root) {
  if (durable_) {
    if (const auto process = os::canSeeProcesses() ? os::readProcess(root) : std::nullopt)
      durable_->note(*process);
    tell(Message("forked").add(root));
    channel_.queue(Message("ready").text());
  }
  tell(Message("started"));
  flush();
}

void Host::tellFailed(int error, const char* cgroupStep) {
  tell(Message("failed").add(error).add(cgroupStep));
  if (durable_) channel_.queue(Message("ready").text());
}

std::vector<std::string> Host::receive() {
  if (durable_) return durable_->station().serve();
  std::vector<std::string> messages;
  channel_.fill();
  while (auto message = channel_.next()) messages.push_back(std::move(*message));
  return messages;
}

bool Host::sleepUntil(Instant deadline, bool toFlush, int alarm) {
  if (durable_) {
    durable_->sleepUntil(deadline, alarm);
    return true;
  }
  Awaited awaited;
  awaited.toRead(channel_.fd());
  if (toFlush && channel_.hasUnsent()) awaited.toWrite(channel_.fd());
  return job::sleepUntil(deadline, awaited, alarm);
}

void Host::tell(const Message& message) {
  durable_ ? durable_->station().tell(message.text()) : channel_.queue(message.text());
}

void Host::tellMembers(std::string_view name, const std::vector<ProcessInfo>& members) {
  rusage reaped{};
  getrusage(RUSAGE_CHILDREN, &reaped);
  // Background work has outlived the root, which was the only member on record.
  if (durable_ && name == "drained") {
    for (const ProcessInfo& member : members) durable_->note(member);
  }
  tell(census(name, finishedCpuMicros(members), os::peakResidentBytes(reaped), members));
}

void Host::finish() {
  // An attached host that misses the last events finds them in the folder.
  if (durable_) durable_->station().flush();
  for (flush(); channel_.hasUnsent() && !channel_.ended(); flush()) {
    channel_.wait(POLLIN | POLLOUT, kNever);
    channel_.fill();
  }
}

}  // namespace job
