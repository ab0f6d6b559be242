#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "../posix/channel.h"
#include "../posix/membership.h"

namespace job {

// The host's connection to one keeper.
class Link {
 public:
  explicit Link(Pair socket) : channel_(std::move(socket[0])), keeperEnd_(std::move(socket[1])) {}

  Channel& channel() { return channel_; }
  pid_t pid() const { return pid_; }
  int keeperEnd() const { return keeperEnd_.get(); }

  // Returns the keeper's pid, or minus an errno. `stdio` becomes its first descriptors.
  pid_t spawn(const std::string& path, std::vector<int> stdio, bool responsible);
  // Takes on a keeper that the runtime started with `keeperEnd`, and reaps by itself while it lives.
  void adopt(pid_t pid);

  // A member can stop its keeper, so each wait here continues it.
  void resume() const;
  bool flush(Instant deadline);
  // Hands out the messages that have arrived, waiting until the deadline for the first.
  std::vector<std::string> receive(Instant deadline);

  // Does sooner what the keeper does first for a `kill`. False if the system cannot, or `root` is no child of
  // the keeper's.
  bool killRootGroup(pid_t root) const;

  // What the host itself can prove to be the job's, for when the keeper is dead, silent or late.
  std::vector<ProcessInfo> findMembers();
  // Kills those until none is left that may be signalled, or a short time is up.
  void killMembers();
  // A root that is not in the keeper's session has nothing but its identity to tie it to the job later.
  void rememberRoot(pid_t root);

  // Kills the keeper, unless it is on its way out. Returns its pid if the caller has to reap it, or else 0.
  pid_t dismiss();
  // `flags` are those of `waitpid`. False while the keeper has not exited.
  static bool reap(pid_t keeper, int flags);
  // For links whose JavaScript environment has ended: each keeper sees its host die, and is reaped in the
  // background.
  static void orphan(std::vector<std::unique_ptr<Link>> links);

 private:
  bool hasKeeper() const;
  bool wait(short events, Instant deadline) const;

  Channel channel_;
  Descriptor keeperEnd_;
  pid_t pid_ = 0;
  bool adopted_ = false;
  Membership membership_{0, 0};
};

}  // namespace job
