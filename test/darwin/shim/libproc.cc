// libproc answers 0 for every failure.
#include <fcntl.h>
#include <libproc.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "../../../native/linux/local_socket.h"
#include "../../../native/linux/socket_text.h"
#include "calls.h"

namespace xnu {
namespace {

constexpr int kUniqueIdFlavor = 17;

template <typename Value>
int answer(const Value& value, void* buffer, int size) {
  if (static_cast<size_t>(size) < sizeof value) return fail(ENOMEM, 0);
  memcpy(buffer, &value, sizeof value);
  return sizeof value;
}

// Without a buffer, the size to bring. A list that does not fit is cut short, with no error.
template <typename Item>
int answerList(const std::vector<Item>& items, void* buffer, int size) {
  if (buffer == nullptr) return static_cast<int>((items.size() + 20) * sizeof(Item));
  const size_t count = std::min(items.size(), static_cast<size_t>(size) / sizeof(Item));
  std::copy_n(items.begin(), count, static_cast<Item*>(buffer));
  return static_cast<int>(count * sizeof(Item));
}

std::vector<int> numbersIn(pid_t pid, const char* folder) {
  return job::listNumbers((job::os::folderOf(pid) + folder).c_str()).value_or(std::vector<int>{});
}

proc_taskinfo taskOf(const Process& process) {
  proc_taskinfo task{};
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(process.pid, &clock) == 0) clock_gettime(clock, &used);
  task.pti_total_user =
      static_cast<uint64_t>(used.tv_sec * kTicksPerSecond + used.tv_nsec * kTicksPerSecond / 1000000000);
  task.pti_resident_size = static_cast<uint64_t>(process.residentBytes);
  task.pti_threadnum = process.threads;
  for (const int thread : numbersIn(process.pid, "/task")) {
    const auto info = readStat(job::os::folderOf(process.pid) + "/task/" + std::to_string(thread));
    // One that waits for the tracer would be running.
    if (info && (info->state == 'R' || (info->state == 't' && !process.record->stopped)))
      task.pti_numrunning++;
  }
  return task;
}

std::optional<uint64_t> socketAt(pid_t pid, int fd) {
  return job::parseSocketLink(linkOf(pid, "/fd/" + std::to_string(fd)));
}

std::vector<proc_fdinfo> descriptorsOf(pid_t pid) {
  std::vector<proc_fdinfo> descriptors;
  for (const int fd : numbersIn(pid, "/fd"))
    descriptors.push_back({fd, socketAt(pid, fd) ? PROX_FDTYPE_SOCKET : PROX_FDTYPE_VNODE});
  return descriptors;
}

// Each end has a handle of its own. A named pipe is a vnode, and no pipe.
std::optional<pipe_fdinfo> describePipe(pid_t pid, int fd) {
  const std::string name = "/fd/" + std::to_string(fd);
  const std::string link = job::os::folderOf(pid) + name;
  struct stat file {};
  if (linkOf(pid, name).rfind("pipe:", 0) != 0 || lstat(link.c_str(), &file) != 0) return std::nullopt;
  const bool writes = (file.st_mode & S_IWUSR) != 0;
  const job::Descriptor copy(open(link.c_str(), (writes ? O_WRONLY : O_RDONLY) | O_NONBLOCK | O_CLOEXEC));
  pollfd polled{copy.get(), POLLIN | POLLOUT, 0};
  int held = 0;
  if (fstat(copy.get(), &file) != 0 || poll(&polled, 1, 0) < 0 || ioctl(copy.get(), FIONREAD, &held) != 0)
    return std::nullopt;
  const int capacity = fcntl(copy.get(), F_GETPIPE_SZ);
  // Linux counts pages, so its pipe can be full with fewer bytes.
  if (writes && (polled.revents & POLLOUT) == 0) held = capacity;
  const int status = (polled.revents & (POLLHUP | POLLERR)) != 0 ? 0x80 : 0;
  return pipe_fdinfo{
      {{held, capacity}, file.st_ino * 2 + (writes ? 1 : 0), file.st_ino * 2 + (writes ? 0 : 1), status}};
}

// What a local socket has sent lies with its peer, and shows here as a lower limit. Linux tells only
// that a process waits for room.
sockbuf_info sendBufferOf(pid_t pid) {
  const auto place = job::os::readFile(job::os::folderOf(pid) + "/wchan", job::os::Length::kOneRead);
  constexpr uint32_t kLimit = 1 << 16;
  return {0, place == "sock_alloc_send_pskb" ? 0 : kLimit, 0, 8 * kLimit, 2048};
}

socket_fdinfo describeSocket(pid_t pid, int fd, uint64_t inode) {
  // The tables are slow to read, so only the one for this socket's protocol is.
  std::array<char, 32> protocol{};
  const std::string link = job::os::folderOf(pid) + "/fd/" + std::to_string(fd);
  getxattr(link.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1);
  std::vector<job::ListeningSocket> listening;
  for (const auto& [name, table] : {std::pair{"TCP", "/proc/net/tcp"}, {"TCPv6", "/proc/net/tcp6"}}) {
    if (strcmp(protocol.data(), name) == 0)
      job::parseTcpTable(job::os::readFile(table, job::os::Length::kAny).value_or(""), listening);
  }
  socket_fdinfo socket{};
  socket.psi.soi_so = ~inode;
  socket.psi.soi_snd = sendBufferOf(pid);
  if (const auto local = job::os::readLocalSocket(inode)) {
    socket.psi.soi_kind = SOCKINFO_UN;
    socket.psi.soi_state = local->hasEnded ? SOI_S_CANTRCVMORE : 0;
    socket.psi.soi_proto.pri_un.unsi_conn_so = local->peerInode == 0 ? 0 : ~uint64_t{local->peerInode};
    socket.psi.soi_rcv.sbi_cc = local->unreadBytes;
  }
  for (const auto& [its, endpoint] : listening) {
    if (its != inode) continue;
    socket.psi.soi_kind = SOCKINFO_TCP;
    socket.psi.soi_proto.pri_tcp.tcpsi_state = TSI_S_LISTEN;
    in_sockinfo& local = socket.psi.soi_proto.pri_tcp.tcpsi_ini;
    local.insi_lport = htons(endpoint.port);
    local.insi_vflag = endpoint.ipv6 ? INI_IPV6 : INI_IPV4;
    if (endpoint.ipv6) {
      memcpy(&local.insi_laddr.ina_6, endpoint.address.data(), sizeof(in6_addr));
    } else {
      memcpy(&local.insi_laddr.ina_46.i46a_addr4, endpoint.address.data(), sizeof(in_addr));
    }
  }
  return socket;
}

}  // namespace
}  // namespace xnu

int proc_listpids(uint32_t type, uint32_t /*typeInfo*/, void* buffer, int size) {
  using namespace xnu;
  if (type != PROC_ALL_PIDS) return fail(EINVAL, 0);
  if (has(kNoPidList)) return fail(EPERM, 0);
  std::vector<pid_t> pids = allPids();
  pids.push_back(0);  // The kernel.
  return answerList(pids, buffer, size);
}

int proc_pidinfo(int pid, int flavor, uint64_t argument, void* buffer, int size) {
  using namespace xnu;
  const int errorBefore = errno;
  const auto process = find(pid);
  const bool wantsIds = flavor == kUniqueIdFlavor;
  if (!process || (!process->runs() && !(wantsIds && argument != 0))) return fail(ESRCH, 0);
  if (!isSameSandbox(*process) || (!wantsIds && !isSameUser(pid))) return fail(EPERM, 0);
  // As words: a UUID, the two ids, and three more.
  if (wantsIds)
    return answer(std::array<uint64_t, 7>{0, 0, process->record->id, process->record->parentId}, buffer,
                  size);
  if (flavor == PROC_PIDTASKINFO) return answer(taskOf(*process), buffer, size);
  if (flavor != PROC_PIDLISTFDS) return fail(EINVAL, 0);
  const auto descriptors = descriptorsOf(pid);
  // Only errno tells an empty list from a failure, and reading /proc sets it for a process that is exiting.
  errno = errorBefore;
  return answerList(descriptors, buffer, size);
}

int proc_pidfdinfo(int pid, int fd, int flavor, void* buffer, int size) {
  using namespace xnu;
  if (has(kNoDescriptors)) return fail(EPERM, 0);
  if (const auto pipe = flavor == PROC_PIDFDPIPEINFO ? describePipe(pid, fd) : std::nullopt)
    return answer(*pipe, buffer, size);
  const auto inode = flavor == PROC_PIDFDSOCKETINFO ? socketAt(pid, fd) : std::nullopt;
  return inode ? answer(describeSocket(pid, fd, *inode), buffer, size) : fail(EBADF, 0);
}

// This one answers -1.
int proc_pid_rusage(int pid, int flavor, rusage_info_t* buffer) {
  using namespace xnu;
  const auto process = find(pid);
  if (!process) return fail(ESRCH);
  if (!isSameSandbox(*process) || !isSameUser(pid)) return fail(EPERM);
  if (flavor != RUSAGE_INFO_V2) return fail(EINVAL);
  const auto reapedTicks = static_cast<uint64_t>(process->reapedCpuMicros * (kTicksPerSecond / 1000000));
  const rusage_info_v2 usage{statusOf(pid, "RssAnon") * 1024, reapedTicks, 0};
  memcpy(buffer, &usage, sizeof usage);
  return 0;
}

int proc_pidpath(int pid, void* buffer, uint32_t size) {
  const std::string path = xnu::pathOf(pid);
  if (path.empty() || path.size() >= size) return xnu::fail(ESRCH, 0);
  memcpy(buffer, path.c_str(), path.size() + 1);
  return static_cast<int>(path.size());
}
