// What the keeper of a durable job needs from its system: native/keeper/durable.cc on POSIX, and
// native/windows/keeper/durable_system.cc. No call blocks. One that would have to wait arranges for the
// keeper's next sleep to end when it can go on.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "../common/os_error.h"

namespace job::durable {

// A pipe, a pty's master, or a connection.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  // Empty if nothing has arrived, and absent at the end. The bytes last until the next read of any stream.
  virtual std::optional<std::string_view> read() = 0;
  // How many of the bytes are written; the next call must begin with the rest. Absent if nobody reads.
  virtual std::optional<size_t> write(std::string_view bytes) = 0;
  // Only a socket can do that and go on reading.
  virtual void endWriting() {}
  // Only a pty's master has a size.
  virtual void resize(int /*columns*/, int /*rows*/) {}
};

enum class File : uint8_t { kEvents, kLog };

class System {
 public:
  System() = default;
  System(const System&) = delete;
  System& operator=(const System&) = delete;
  virtual ~System() = default;

  // Null if nobody is waiting to connect.
  virtual std::unique_ptr<Stream> accept() = 0;
  // A failure may have written a part.
  virtual OsError writeAt(File file, uint64_t position, std::string_view bytes) = 0;
  // On a clock that stands still while the machine sleeps.
  virtual double awakeMs() = 0;
};

}  // namespace job::durable
