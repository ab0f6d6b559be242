#pragma once

#include <string>

#include "../common/protocol.h"
#include "../common/watch.h"
#include "pipe.h"

// The host's side of the two parts that job-keeper.exe plays. Destroying either object closes its pipe, which
// the helper takes for the host's end; Dismiss is for a job that is over.
namespace sij {

// Holds a second handle to the job, so that the host's end does not close it.
class Keeper {
 public:
  explicit Keeper(const std::wstring& path);
  // Until this returns the keeper has no orders, and the host's end is the job's.
  void Entrust(const Job& job, const Process& root, Plan plan) const;
  void Dismiss() const;

 private:
  Handle orders_;
  Process process_;
};

// A child of the runtime, which holds descriptors that are meant for a root.
class Carrier {
 public:
  const std::wstring& address() const { return pipe_.name; }
  // Waits for the offer of the process that was started with `address`.
  void Meet(DWORD pid);
  // Moves one descriptor here, so that the carrier does not hold it open.
  Handle Take(size_t fd) const;
  void Dismiss() const;

 private:
  DWORD Finish(BOOL done, OVERLAPPED& request, const char* call) const;

  PipeServer pipe_ = PipeServer::Create();
  Handle process_;
  Message offer_;
};

}  // namespace sij
