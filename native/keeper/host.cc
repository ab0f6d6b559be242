#include "host.h"

#include <fcntl.h>
#include <poll.h>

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

void Host::tellMembers(std::string_view name, const std::vector<ProcessInfo>& members) {
  rusage reaped{};
  getrusage(RUSAGE_CHILDREN, &reaped);
  Message message(name);
  message.add(finishedCpuMicros(members)).add(os::peakResidentBytes(reaped));
  for (const ProcessInfo& member : members) {
    if (!member.runs()) continue;
    message.add(member.pid).add(member.ppid).add(member.name).add(member.residentBytes).add(member.cpuMicros);
  }
  tell(message);
}

void Host::finish() {
  for (flush(); channel_.hasUnsent() && !channel_.ended(); flush()) {
    channel_.wait(POLLIN | POLLOUT, kNever);
    channel_.fill();
  }
}

}  // namespace job
