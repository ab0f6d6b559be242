#include "pty.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <cstdlib>

namespace job::pty {
namespace {

// The modes of a terminal window that has just opened.
OsError setModes(int slave) {
  termios modes{};
  if (auto error = check(tcgetattr(slave, &modes) == 0, "tcgetattr")) return error;
  modes.c_iflag = BRKINT | ICRNL | IMAXBEL | IUTF8 | IXANY | IXON;
  modes.c_oflag = ONLCR | OPOST;
  modes.c_lflag = ECHO | ECHOCTL | ECHOE | ECHOK | ECHOKE | ICANON | IEXTEN | ISIG;
  return check(tcsetattr(slave, TCSANOW, &modes) == 0, "tcsetattr");
}

// FIONREAD would not count an end-of-file character.
bool hasUnreadInput(int slave) {
  pollfd watched{slave, POLLIN, 0};
  return poll(&watched, 1, 0) != 0 && (watched.revents & POLLIN) != 0;
}

}  // namespace

OsError open(Pair& ends, int columns, int rows) {
  auto& [master, slave] = ends;
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  std::array<char, 128> name{};
  OsError error = master.take(posix_openpt(kFlags), "posix_openpt");
  if (!error) error = check(grantpt(master.get()) == 0, "grantpt");
  if (!error) error = check(unlockpt(master.get()) == 0, "unlockpt");
  if (!error) error = check(ptsname_r(master.get(), name.data(), name.size()) == 0, "ptsname_r");
  if (!error) error = slave.take(::open(name.data(), kFlags), "open");
  if (!error) error = check(fcntl(master.get(), F_SETFL, O_NONBLOCK) == 0, "fcntl");
  if (!error) error = setModes(slave.get());
  return error ? error : resize(master.get(), columns, rows);
}

OsError resize(int master, int columns, int rows) {
  winsize size{};
  size.ws_col = static_cast<unsigned short>(columns);
  size.ws_row = static_cast<unsigned short>(rows);
  return check(ioctl(master, TIOCSWINSZ, &size) == 0, "ioctl");
}

int lineEndingKey(int slave) {
  termios modes{};
  if (tcgetattr(slave, &modes) != 0 || (modes.c_lflag & ICANON) == 0) return -1;
  return modes.c_cc[VEOF] == _POSIX_VDISABLE ? -1 : modes.c_cc[VEOF];
}

bool keysSignal(int slave) {
  termios modes{};
  return tcgetattr(slave, &modes) == 0 && (modes.c_lflag & ISIG) != 0;
}

bool offerEndOfFile(int master, int slave) {
  termios modes{};
  if (tcgetattr(slave, &modes) != 0 || modes.c_cc[VEOF] == _POSIX_VDISABLE || hasUnreadInput(slave))
    return false;
  return write(master, &modes.c_cc[VEOF], 1) == 1;
}

bool signalForeground(int master, int signal) { return ioctl(master, TIOCSIG, signal) == 0; }

void passOutputThrough(int fd) {
  termios modes{};
  if (tcgetattr(fd, &modes) != 0) return;
  modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);
  tcsetattr(fd, TCSANOW, &modes);
}

}  // namespace job::pty
