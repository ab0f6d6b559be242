// job-keeper stands between a host and the root of one job. It starts with the root's descriptors, then its
// control socket at JOB_KEEPER_FD, and learns all else from the first message there.
#include <poll.h>

#include <cerrno>
#include <cstdlib>
#include <tuple>

#include "group_tree.h"
#include "keeper.h"
#include "launch.h"
#include "outliving.h"
#include "responsibility.h"
#include "signals.h"
#include "subreaper_tree.h"

namespace job {
namespace {

constexpr int kMisused = 2;
// Changes whenever a message does, so that a keeper from another release is refused.
constexpr int kProtocolVersion = 5;

std::optional<std::string> firstMessage(Channel& channel) {
  for (;; channel.wait(POLLIN, kNever)) {
    channel.fill();
    auto message = channel.next();
    if (message || channel.ended()) return message;
  }
}

void answerProbe(Host& host, bool triesResponsibility) {
  const int subreaperError = os::setSubreaper(true) ? 0 : errno;
  Message ready("ready");
  ready.add(kProtocolVersion).add(subreaperError).add(os::canSeeProcesses() ? 1 : 0);
  if (triesResponsibility) ready.add(responsibilityHolds() ? 1 : 0);
  host.tell(ready);
}

// A host that has not probed this keeper wants its job started only if a probe would have found no fault.
bool wouldPassProbe(int version, const Plan& plan) {
  return version == kProtocolVersion && os::canSeeProcesses() &&
         (plan.mechanism != Mechanism::kSubreaper || os::setSubreaper(true));
}

// Returns the root's pid, or 0 once it has told the host why there is none.
pid_t start(Plan& plan, Host& host, Witness& witness, Cgroup& cgroup) {
  const auto fail = [&](int error, const char* cgroupStep = "") {
    host.tellFailed(error, cgroupStep);
    return 0;
  };
  if (plan.mechanism == Mechanism::kSubreaper && !os::setSubreaper(true)) return fail(errno);
  if (plan.mechanism == Mechanism::kResponsibility && !os::isResponsibleFor(getpid())) return fail(ENOTSUP);
  os::continueOnParentDeath();
  if (plan.ending.standsIn) spareOutliving();
  markOutliving(plan.ending.onHostExit == ending::OnHostExit::kContinue, {});
  if (plan.terminal) witness.start(host.channel().fd() + 1);
  // After the witness, which would otherwise share the cgroup's lock.
  if (*plan.cgroup != '\0') {
    if (const auto error = cgroup.make(plan.cgroup, plan.ending.limits, host.channel().fd() + 1))
      return fail(error.code, error.call);
    plan.cgroupEntrance = cgroup.entrance();
  }
  if (plan.ending.standsIn) keepSenders();
  const pid_t root = launchRoot(plan, host.channel());
  if (root > 0) return root;
  return -root >= kAtCgroup ? fail(-root - kAtCgroup, "joining it") : fail(-root);
}

// The descriptors from `firstStray` on are those that the host did not mark close-on-exec.
void keep(Plan& plan, Host& host, int firstStray) {
  std::vector<Descriptor> strays;
  if (plan.inheritsDescriptors) {
    strays = ownFrom(firstStray);
  } else {
    closeFrom(firstStray);
  }
  if (plan.durable) {
    // Before the keeper leaves its parent, by which it finds a keeper outside.
    markOutliving(true, {});
    if (!host.makeDurable(plan)) return;
  }
  PtyMaster pty(plan.durable ? -1 : plan.ptyMaster);
  Witness witness;
  const pid_t hostSession = getsid(0);
  Cgroup cgroup;
  const pid_t root = start(plan, host, witness, cgroup);
  if (root == 0) {
    witness.dismiss();
    return cgroup.remove();
  }
  const pid_t session = plan.terminal ? hostSession : getpid();
  Root running{root, plan.session ? root : session, {}};
  // The keeper holds open none of the job's pipes, and no directory.
  for (int fd = 0; plan.stdio[fd] != '\0'; fd++) {
    running.activity.noteStdio(fd);
    close(fd);
  }
  strays.clear();
  std::ignore = chdir("/");
  host.tellStarted(root);
  if (plan.ending.standsIn) showSparing();

  host.channel().moveDown();  // `pselect` takes only low numbers.
  pty.moveDown();
  cgroup.sweepNeighbours();
  catchSignals();
  if (plan.mechanism == Mechanism::kSubreaper) {
    SubreaperTree tree(root, plan.terminal ? std::optional(hostSession) : std::nullopt, witness);
    Keeper(plan, host, tree, witness, pty, cgroup, std::move(running)).run();
  } else {
    const bool isResponsible = plan.mechanism == Mechanism::kResponsibility;
    const auto responsibility = isResponsible ? os::Responsibility::kRead : os::Responsibility::kLeftOut;
    GroupTree tree(root, plan.terminal, Membership(getpid(), hostSession, responsibility), witness);
    Keeper(plan, host, tree, witness, pty, cgroup, std::move(running)).run();
  }
}

int run(char* const* argv) {
  blockAllSignals();
  takeResponsibilityIfAsked(argv);
  const char* named = getenv("JOB_KEEPER_FD");
  const int socket = parseNumber<int>(named == nullptr ? "" : named).value_or(-1);
  if (socket <= STDERR_FILENO) {
    constexpr std::string_view kUsage = "job-keeper is started by spawn-in-job, and is of no use alone.\n";
    std::ignore = write(STDERR_FILENO, kUsage.data(), kUsage.size());
    return kMisused;
  }
  Host host{Descriptor(socket)};

  const auto message = firstMessage(host.channel());
  if (!message) return EXIT_SUCCESS;
  Fields fields(*message);
  int version = 0;
  const bool unprobed = fields.readNumber("version", version);
  if (fields.name() == "probe") {
    bool responsible = false;
    fields.readNumber("responsible", responsible);
    answerProbe(host, responsible);
  } else if (auto plan = parsePlan(std::move(fields));
             plan && (!unprobed || wouldPassProbe(version, *plan))) {
    keep(*plan, host, socket + 1);
  } else {
    return kMisused;
  }
  host.finish();
  // The host takes the socket's end for the keeper's exit, so the kernel closes it, as the last thing.
  _exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace job

int main(int /*argc*/, char** argv) { return job::run(argv); }
