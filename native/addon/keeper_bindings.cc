// Links to keepers, and the pipes of their jobs. JavaScript holds only numbers, so garbage collection ends
// nothing.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <cerrno>
#include <unordered_map>

#include "handover.h"
#include "link.h"
#include "support.h"
#include "watch.h"

namespace job {
namespace {

struct Entry {
  std::unique_ptr<Link> link;
  ReadWatch::Owned watch;  // After the link, so that it is destroyed first.
};

// Of one JavaScript environment: the main thread, or a worker.
struct State {
  Numbered<Entry> links{{"keeper", EBADF}};
  // Pipe ends that JavaScript has not yet closed or given to a stream. A worker can be terminated in between.
  std::unordered_map<int, Descriptor> loose;
  Handover handover;
  StopWatch::Owned stops;
};

Instant deadlineIn(int ms) { return ms > 0 ? afterMs(ms) : 0; }

Result<int> openLink(State& state) {
  auto socket = os::openSocketPair();
  if (!socket) return OsError{"socketpair", errno};
  const int id = state.links.unusedNumber();
  state.links.entries[id].link = std::make_unique<Link>(std::move(*socket));
  return id;
}

Result<pid_t> spawnKeeper(Entry& entry, const std::string& path, std::vector<int> stdio, bool responsible) {
  const pid_t pid = entry.link->spawn(path, std::move(stdio), responsible);
  if (pid < 0) return OsError{"posix_spawn", -pid};
  return pid;
}

// A keeper that a member has stopped would see no exit and keep no deadline.
void resumeStoppedKeepers(State& state) {
  for (const auto& [id, entry] : state.links.entries) {
    siginfo_t stop{};
    const auto pid = static_cast<id_t>(entry.link->pid());
    if (pid != 0 && waitid(P_PID, pid, &stop, WSTOPPED | WNOHANG | WNOWAIT) == 0 && stop.si_pid != 0) {
      entry.link->resume();
    }
  }
}

OsError watchLink(State& state, Entry& entry, Napi::Function onReadable) {
  if (!state.stops)
    state.stops = StopWatch::start(onReadable.Env(), [&state] { resumeStoppedKeepers(state); });
  entry.watch = ReadWatch::start(entry.link->channel().fd(), onReadable);
  return entry.watch ? OsError() : OsError{"uv_poll_init", EINVAL};
}

bool sendToKeeper(Entry& entry, const std::string& message, int waitMs) {
  if (!message.empty()) entry.link->channel().queue(message);
  const bool sent = entry.link->flush(deadlineIn(waitMs));
  entry.link->resume();
  return sent;
}

std::vector<Napi::Value> receiveFromKeeper(Entry& entry, int waitMs, Napi::Env env) {
  std::vector<Napi::Value> messages;
  for (const std::string& message : entry.link->receive(deadlineIn(waitMs)))
    messages.push_back(toJs(env, message));
  if (entry.link->channel().ended()) messages.push_back(env.Null());
  return messages;
}

void referenceLink(Entry& entry, bool referenced) {
  if (entry.watch) entry.watch->setReferenced(referenced);
}

std::vector<ProcessInfo> findMembers(Entry& entry, bool kill) {
  if (kill) entry.link->killMembers();
  return entry.link->findMembers();
}

OsError closeLink(State& state, int id) {
  auto closing = state.links.entries.extract(id);
  if (!closing) return state.links.unknown;
  if (closing.mapped().watch) closing.mapped().watch->detach();
  closing.mapped().link->reap();
  return {};
}

Result<std::vector<int>> openPair(State& state, bool realPipe) {
  auto pair = realPipe ? os::openPipe() : os::openSocketPair();
  if (!pair) return OsError{realPipe ? "pipe" : "socketpair", errno};
  std::vector<int> fds;
  for (Descriptor& end : *pair) {
    fds.push_back(end.get());
    state.loose[fds.back()] = std::move(end);
  }
  return fds;
}

void enlargePipe([[maybe_unused]] int fd, [[maybe_unused]] int bytes) {
#ifdef F_SETPIPE_SZ
  // Refused past the user's allowance of pipe memory. The pipe then works at the size that it has.
  fcntl(fd, F_SETPIPE_SZ, bytes);
#endif
}

void closeDescriptor(State& state, int fd) { state.loose.erase(fd); }

void disownDescriptor(State& state, int fd) {
  if (auto node = state.loose.extract(fd)) state.handover.give(std::move(node.mapped()));
}

void endEnvironment(void* owned) {
  const std::unique_ptr<State> state(static_cast<State*>(owned));
  // Node unloads the addon with the last worker that used it, but closing handles and reaping go on after
  // that.
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&endEnvironment), &self) != 0)
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NODELETE);

  std::vector<std::unique_ptr<Link>> links;
  for (auto& [id, entry] : state->links.entries) {
    if (entry.watch) entry.watch->detach();
    entry.watch.reset();
    links.push_back(std::move(entry.link));
  }
  Link::orphan(std::move(links));
}

}  // namespace

void exportKeeperBindings(Napi::Object exports) {
  auto* state = new State();
  napi_add_env_cleanup_hook(exports.Env(), endEnvironment, state);
  exportFunction(exports, "openLink", openLink, state);
  exportFunction(exports, "closeLink", closeLink, state);
  exportFunction(exports, "openPair", openPair, state);
  exportFunction(exports, "enlargePipe", enlargePipe);
  exportFunction(exports, "closeDescriptor", closeDescriptor, state);
  exportFunction(exports, "disownDescriptor", disownDescriptor, state);

  const auto method = [&](const char* name, auto function) {
    state->links.exportMethod(exports, name, function);
  };
  method("spawnKeeper", spawnKeeper);
  method("keeperEnd", [](Entry& entry) { return entry.link->keeperEnd(); });
  method("adoptKeeper", [](Entry& entry, pid_t pid) { entry.link->adopt(pid); });
  method("watchLink", [state](Entry& entry, Napi::Function call) { return watchLink(*state, entry, call); });
  method("sendToKeeper", sendToKeeper);
  method("receiveFromKeeper", receiveFromKeeper);
  method("referenceLink", referenceLink);
  method("findMembers", findMembers);
  method("rememberRoot", [](Entry& entry, pid_t root) { entry.link->rememberRoot(root); });
}

}  // namespace job
