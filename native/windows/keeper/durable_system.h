#pragma once

#include <array>

#include "../../durable/settings.h"
#include "../../durable/system.h"
#include "../common/handle.h"

namespace job {

// `pipe` is overlapped. The stream ends an alertable wait of this thread when it can go on.
std::unique_ptr<durable::Stream> streamOf(Handle pipe);

// A durable job's files and its named pipe.
class DurableSystem final : public durable::System {
 public:
  // `wake` is set when somebody connects.
  OsError open(const durable::Settings& settings, HANDLE wake);

  std::unique_ptr<durable::Stream> accept() override;
  OsError writeAt(durable::File file, uint64_t position, std::string_view bytes) override;
  double awakeMs() override;

 private:
  OsError listen(DWORD flags);

  const char* address_ = "";
  std::array<Handle, 2> files_;
  // The pipe's instance for the next guest.
  OVERLAPPED connecting_{};
  Handle waiting_;
  bool connected_ = false;
};

}  // namespace job
