#include "plan.h"

#include <unistd.h>

#include <climits>
#include <cstring>

namespace job {

std::optional<Plan> parsePlan(Fields fields) {
  Plan plan;
  ending::readPlan(fields, plan.ending);
  plan.durable = durable::readSettings(fields);
  fields.readChoice("mechanism", std::array{"subreaper", "watched-group", "responsibility"}, plan.mechanism);
  fields.readNumber("stopSignal", plan.stopSignal);
  fields.readNumber("terminal", plan.terminal);
  fields.readNumber("session", plan.session);
  fields.readNumber("inheritsDescriptors", plan.inheritsDescriptors);
  fields.readNumber("ptyMaster", plan.ptyMaster);
  fields.readNumber("uid", plan.uid);
  fields.readNumber("gid", plan.gid);
  fields.readNumber("tellsExits", plan.tellsExits);
  fields.readText("oomScoreAdj", plan.oomScoreAdj);
  fields.readText("cgroup", plan.cgroup);
  if (amountOf(ending::Limit::kCpuMs, plan.ending.limits) > 0)
    plan.ending.cores = static_cast<double>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
  fields.readText("cwd", plan.cwd);
  fields.readText("stdio", plan.stdio);
  plan.argv = fields.all("arg");
  plan.env = fields.all("env");
  if (!fields.readText("file", plan.file) || plan.argv.empty() || !fields.ok()) return std::nullopt;
  plan.argv.push_back(nullptr);
  plan.env.push_back(nullptr);
  return plan;
}

std::vector<std::string> placesToLook(const Plan& plan) {
  if (strchr(plan.file, '/') != nullptr) return {plan.file};
  std::string_view path = "/bin:/usr/bin";
  for (const char* variable : plan.env) {
    if (variable != nullptr && strncmp(variable, "PATH=", 5) == 0) path = variable + 5;
  }
  std::vector<std::string> paths;
  for (size_t start = 0; start <= path.size();) {
    const size_t end = std::min(path.find(':', start), path.size());
    // An empty entry is the working directory. `execvp` skips one that is too long to be a path.
    if (end - start < PATH_MAX)
      paths.push_back(std::string(path.substr(start, end - start)) + (end > start ? "/" : "") + plan.file);
    start = end + 1;
  }
  return paths;
}

}  // namespace job
