// Links to keepers. JavaScript holds only numbers, so garbage collection ends nothing.
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <cerrno>

#include "libuv.h"
#include "link.h"
#include "support.h"
#include "watch.h"

namespace job {
namespace {

// Less than `child_process` blocks for a spawn, and enough for a small tree to die.
constexpr int kHurryMs = 1;

struct Entry {
  std::unique_ptr<Link> link;
  Watch::Owned watch;  // After the link, so that it is destroyed first.
};

// Of one JavaScript environment: the main thread, or a worker.
struct State {
  Numbered<Entry> links{{"keeper", EBADF}};
  // Keepers whose jobs have been reported, and that are about to exit.
  std::vector<pid_t> exiting;
  ChildWatch::Owned children;
};

Instant deadlineIn(int ms) { return ms > 0 ? afterMs(ms) : 0; }

void reapExiting(State& state, int flags) {
  const auto isReaped = [flags](pid_t keeper) { return Link::reap(keeper, flags); };
  state.exiting.erase(std::remove_if(state.exiting.begin(), state.exiting.end(), isReaped),
                      state.exiting.end());
}

// As lib/backends/standard-descriptors.ts does, and for the same reason.
void fillStandardDescriptors() {
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    if (fcntl(fd, F_GETFD) >= 0) continue;
    // Another thread may have taken the number meanwhile.
    const int opened = open("/dev/null", O_RDWR);
    if (opened > STDERR_FILENO) close(opened);
  }
}

Result<int> openLink(State& state) {
  // A script of synchronous calls never lets the event loop do it.
  reapExiting(state, WNOHANG);
  fillStandardDescriptors();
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
  // Only a look: no status is taken from whoever waits for that child.
  siginfo_t any{};
  if (waitid(P_ALL, 0, &any, WSTOPPED | WNOHANG | WNOWAIT) != 0 || any.si_pid == 0) return;
  for (const auto& [id, entry] : state.links.entries) {
    siginfo_t stop{};
    const auto pid = static_cast<id_t>(entry.link->pid());
    if (pid != 0 && waitid(P_PID, pid, &stop, WSTOPPED | WNOHANG | WNOWAIT) == 0 && stop.si_pid != 0) {
      entry.link->resume();
    }
  }
}

OsError watchLink(State& state, Entry& entry, Napi::Function onReadable) {
  if (!state.children && Watch::usesLibuv()) {
    state.children = ChildWatch::start(onReadable.Env(), [&state] {
      reapExiting(state, WNOHANG);
      resumeStoppedKeepers(state);
    });
  }
  entry.watch = Watch::start(entry.link->channel().fd(), onReadable);
  return entry.watch ? OsError() : OsError{"watch", ENOMEM};
}

bool sendToKeeper(Entry& entry, Napi::Value given, int waitMs) {
  const Bytes bytes = given.IsTypedArray() ? fromJs<Bytes>(given) : Bytes{};
  const std::string message =
      bytes.size > 0 ? std::string(bytes.data, bytes.size) : fromJs<std::string>(given);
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

void hurryLink(Entry& entry, const std::vector<int>& outputs) {
  pollfd answer{entry.link->channel().fd(), POLLIN, 0};
  if (!entry.watch || !Watch::usesLibuv() || poll(&answer, 1, kHurryMs) <= 0) return;
  if (std::none_of(outputs.begin(), outputs.end(), unreadBytes)) entry.watch->callNow();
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
  if (const pid_t keeper = closing.mapped().link->dismiss()) state.exiting.push_back(keeper);
  reapExiting(state, state.children ? WNOHANG : 0);
  return {};
}

void endEnvironment(void* owned) {
  const std::unique_ptr<State> state(static_cast<State*>(owned));
  // Node unloads the addon with the last worker that used it, but closing handles and reaping go on after
  // that.
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&endEnvironment), &self) != 0)
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NODELETE);

  reapExiting(*state, 0);
  std::vector<std::unique_ptr<Link>> links;
  for (auto& [id, entry] : state->links.entries) {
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

  const auto method = [&](const char* name, auto function) {
    state->links.exportMethod(exports, name, function);
  };
  method("spawnKeeper", spawnKeeper);
  method("keeperEnd", [](Entry& entry) { return entry.link->keeperEnd(); });
  method("adoptKeeper", [](Entry& entry, pid_t pid) { entry.link->adopt(pid); });
  method("watchLink", [state](Entry& entry, Napi::Function call) { return watchLink(*state, entry, call); });
  method("sendToKeeper", sendToKeeper);
  method("receiveFromKeeper", receiveFromKeeper);
  method("hurryLink", hurryLink);
  method("referenceLink", referenceLink);
  method("killRootGroup", [](Entry& entry, pid_t root) { return entry.link->killRootGroup(root); });
  method("findMembers", findMembers);
  method("rememberRoot", [](Entry& entry, pid_t root) { entry.link->rememberRoot(root); });
}

}  // namespace job
