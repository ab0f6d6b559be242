#pragma once

#include "../durable/settings.h"
#include "../ending/wire.h"

namespace job {

enum class Mechanism { kSubreaper, kWatchedGroup, kResponsibility };

// What to start and how it is to end. Its strings point into the `spawn` message.
struct Plan {
  Mechanism mechanism = Mechanism::kSubreaper;
  ending::Plan ending;
  int stopSignal = 0;
  bool tellsExits = false;
  std::optional<durable::Settings> durable;

  bool terminal = false;
  bool session = false;              // The root leads a session, and not only a group.
  bool inheritsDescriptors = false;  // It gets those above the control socket too.
  // The keeper's descriptor of the master of the pty that is the root's stdio; -1: none.
  int ptyMaster = -1;
  int uid = -1;  // -1: unchanged
  int gid = -1;
  const char* oomScoreAdj = "";  // empty: unchanged
  // The path of the cgroup to make for the job; empty: none. Then the descriptor by which the root joins it.
  const char* cgroup = "";
  int cgroupEntrance = -1;
  const char* cwd = "";  // empty: unchanged
  // A character for each descriptor below the control socket: '1' if the root gets it, 'm' if it gets stdout
  // there.
  const char* stdio = "";
  const char* file = "";
  // Both end with a null pointer.
  std::vector<const char*> argv;
  std::vector<const char*> env;
};

std::optional<Plan> parsePlan(Fields fields);

// Where the command may be, in the order of the job's own PATH.
std::vector<std::string> placesToLook(const Plan& plan);

}  // namespace job
