#include "durable.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "../posix/local_socket.h"
#include "../posix/streams.h"

namespace job {

class Durable::End final : public durable::Stream {
 public:
  End(Durable& owner, int fd) : owner_(owner), fd_(fd) {
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
  }
  End(const End&) = delete;
  End& operator=(const End&) = delete;
  ~End() override { owner_.awaited_.forget(fd_.get()); }

  std::optional<std::string_view> read() override {
    const ssize_t count = ::read(fd_.get(), owner_.buffer_.data(), owner_.buffer_.size());
    if (count > 0) return std::string_view(owner_.buffer_.data(), static_cast<size_t>(count));
    if (count == 0 || errno != EAGAIN) return std::nullopt;
    owner_.awaited_.toRead(fd_.get());
    return std::string_view();
  }

  // SIGPIPE is blocked.
  std::optional<size_t> write(std::string_view bytes) override {
    const ssize_t count = ::write(fd_.get(), bytes.data(), bytes.size());
    if (count > 0) return static_cast<size_t>(count);
    if (count < 0 && errno != EAGAIN && errno != ENOBUFS) return std::nullopt;
    owner_.awaited_.toWrite(fd_.get());
    return 0;
  }

  void endWriting() override { shutdown(fd_.get(), SHUT_WR); }

  void resize(int columns, int rows) override {
    const winsize size{static_cast<unsigned short>(rows), static_cast<unsigned short>(columns), 0, 0};
    ioctl(fd_.get(), TIOCSWINSZ, &size);
  }

 private:
  Durable& owner_;
  Descriptor fd_;
};

bool Durable::open(const Plan& plan, Channel& starter) {
  const durable::Settings& settings = *plan.durable;
  const pid_t child = fork();
  if (child > 0) _exit(0);
  OsError error = check(child == 0, "fork");
  if (!error) error = listen(settings, starter.fd());
  if (error) {
    starter.queue(Message("failed").add(error.code).add(error.call).text());
    return false;
  }
  const int first = static_cast<int>(strlen(plan.stdio));
  lock_.reset(first + 1);
  fcntl(lock_.get(), F_SETFD, FD_CLOEXEC);
  if (plan.ptyMaster >= 0) slave_.reset(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, starter.fd()));
  durable::Station::Streams streams;
  streams.output = streamOf(first);
  if (settings.interactive) streams.input = streamOf(first + 2);
  if (settings.hasSide) streams.side = streamOf(first + 3);
  streams.starter = streamOf(fcntl(starter.fd(), F_DUPFD, starter.fd()));
  station_.emplace(static_cast<System&>(*this), settings, std::move(streams));
  const auto self = os::canSeeProcesses() ? os::readProcess(getpid()) : std::nullopt;
  const std::string output = std::to_string(os::ownStream(STDOUT_FILENO));
  station_->tell(Message("keeper").add(getpid()).add(self ? self->startTime : 0).add(output).text());
  return true;
}

OsError Durable::listen(const durable::Settings& settings, int firstFree) {
  // Above the root's descriptors, some of which are free and are closed again before its start.
  const auto aside = [firstFree](Descriptor& into, int fd, const char* call) {
    const Descriptor low(fd);
    return into.take(low ? fcntl(fd, F_DUPFD_CLOEXEC, firstFree) : -1, call);
  };
  if (auto error = aside(files_[0], ::open(settings.events, O_WRONLY), "open")) return error;
  if (auto error = aside(files_[1], ::open(settings.log, O_WRONLY), "open")) return error;
  if (auto error = aside(listener_, socket(AF_UNIX, SOCK_STREAM, 0), "socket")) return error;
  fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
  if (auto error = check(withAddress(bind, listener_.get(), settings.address), "bind")) return error;
  return check(::listen(listener_.get(), SOMAXCONN) == 0, "listen");
}

std::unique_ptr<durable::Stream> Durable::streamOf(int fd) {
  return fd < 0 ? nullptr : std::make_unique<End>(*this, fd);
}

std::unique_ptr<durable::Stream> Durable::accept() {
  const int fd = ::accept(listener_.get(), nullptr, nullptr);
  // Out of descriptors the listener stays readable. The next guest to leave wakes the keeper instead.
  if (fd < 0 && errno != EMFILE) awaited_.toRead(listener_.get());
  return streamOf(fd);
}

OsError Durable::writeAt(durable::File file, uint64_t position, std::string_view bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(files_[static_cast<size_t>(file)].get(), bytes.data() + done,
                                 bytes.size() - done, static_cast<off_t>(position + done));
    if (count <= 0) return {"pwrite", count < 0 ? errno : ENOSPC};
    done += static_cast<size_t>(count);
  }
  return {};
}

double Durable::awakeMs() {
  // Linux's monotonic clock stands still while the machine sleeps, and macOS's does not.
#ifdef CLOCK_UPTIME_RAW
  return static_cast<double>(now(CLOCK_UPTIME_RAW)) / kMicrosPerMs;
#else
  return nowMs();
#endif
}

void Durable::note(const ProcessInfo& member) {
  station_->tell(Message("seen").add(member.pid).add(member.startTime).text());
}

void Durable::sleepUntil(Instant deadline, int alarm) {
  const double longestMs = station_->flush();
  job::sleepUntil(std::min(deadline, atMs(nowMs() + longestMs)), std::exchange(awaited_, {}), alarm);
}

}  // namespace job
