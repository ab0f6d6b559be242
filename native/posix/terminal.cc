#include "terminal.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>

#include <csignal>

namespace job {

Terminal::Terminal() : fd_(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {}

bool Terminal::isForeground() const { return fd_ && tcgetpgrp(fd_.get()) == getpgrp(); }

std::optional<termios> Terminal::modes() const {
  termios modes{};
  return fd_ && tcgetattr(fd_.get(), &modes) == 0 ? std::optional(modes) : std::nullopt;
}

void Terminal::restore(const termios& saved) const {
  auto wanted = modes();
  if (!wanted || wanted->c_lflag == saved.c_lflag) return;
  // A prompt changes only the local modes. Raw mode changes input, output and the special characters too.
  if (readsLines(*wanted) != readsLines(saved)) wanted = saved;
  wanted->c_lflag = saved.c_lflag;

  // In the background the call would stop the caller's whole group.
  sigset_t stop;
  sigset_t before;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTTOU);
  pthread_sigmask(SIG_BLOCK, &stop, &before);
  tcsetattr(fd_.get(), TCSANOW, &*wanted);
  // Back in line mode macOS shows PENDIN among the modes, until somebody asks about the input.
  int pending = 0;
  ioctl(fd_.get(), FIONREAD, &pending);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace job
