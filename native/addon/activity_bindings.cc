// What a host that owns an ending itself learns of the members that have outlived their root.
#include <cerrno>

#include "../ending/wire.h"
#include "../posix/activity.h"
#include "support.h"

namespace job {
namespace {

using Meters = Numbered<ActivityMeter>;

int openMeter(Meters& meters, const std::vector<int>& stdio) {
  const int id = meters.unusedNumber();
  ActivityMeter& meter = meters.entries[id];
  for (const int fd : stdio) meter.noteStdio(fd);
  return id;
}

std::vector<std::string> readMeter(ActivityMeter& meter, const std::vector<int>& pids, pid_t session,
                                   bool keepsWork) {
  std::vector<ProcessInfo> members;
  for (const pid_t pid : pids) {
    if (auto member = os::readProcess(pid)) members.push_back(std::move(*member));
  }
  const auto [activity, helpers] = meter.read(members, session, keepsWork);
  return {ending::kActivityNames[static_cast<size_t>(activity)],
          ending::kHelpersNames[static_cast<size_t>(helpers)]};
}

}  // namespace

void exportActivityBindings(Napi::Object exports) {
  auto* meters = new Meters{{"meter", EBADF}};
  napi_add_env_cleanup_hook(
      exports.Env(), [](void* owned) { delete static_cast<Meters*>(owned); }, meters);
  exportFunction(exports, "openMeter", openMeter, meters);
  exportFunction(
      exports, "closeMeter", [](Meters& all, int id) { all.entries.erase(id); }, meters);
  meters->exportMethod(exports, "readMeter", readMeter);
  meters->exportMethod(exports, "pipeWriters", [](ActivityMeter& meter) { return meter.writers(); });
}

}  // namespace job
