// The host's side of the two parts that job-keeper.exe plays. Destroying either object closes its pipe, which
// the helper takes for the host's end; `dismiss` is for a job that is over.
#pragma once

#include "../common/descriptors.h"
#include "../common/watch.h"

namespace job {

// Holds a second handle to the job, so that the host's end does not close it.
class Keeper {
 public:
  bool started() const { return static_cast<bool>(process_.handle); }
  OsError start(const std::wstring& path);
  // Until this returns the keeper has no orders, and the host's end is the job's.
  OsError entrust(Watch& watch) const;
  void dismiss();

 private:
  Handle orders_;
  Process process_;
};

// A child of the runtime, which holds descriptors that are meant for a root.
class Carrier {
 public:
  PipeServer pipe;

  // Waits for the offer of the process that was started with the pipe's name.
  OsError meet(DWORD pid);
  // Moves one descriptor, so that the carrier does not hold it open.
  OsError handOver(size_t fd, Stdio& stdio) const;
  void dismiss();

 private:
  OsError finish(BOOL done, OVERLAPPED& request, const char* call) const;

  Handle process_;
  long offer_[Stdio::kMost]{};
};

}  // namespace job
