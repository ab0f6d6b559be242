#pragma once

#include "../common/fields.h"

namespace job::durable {

// What the `spawn` message of a durable job adds. Its strings point into that message.
struct Settings {
  double leaseMs = 0;
  uint64_t maxLogBytes = 0;
  // Whoever connects must know it. It is in the job's folder, and differs for each start.
  const char* key = "";
  // Of the socket or named pipe, and of the two files, which exist.
  const char* address = "";
  const char* events = "";
  const char* log = "";
  bool interactive = false;
  bool hasSide = false;
};

// Nothing for an ordinary job.
inline std::optional<Settings> readSettings(Fields& fields) {
  Settings settings;
  if (!fields.readText("key", settings.key)) return std::nullopt;
  fields.readNumber<int64_t>("leaseMs", settings.leaseMs);
  fields.readNumber<int64_t>("maxLogBytes", settings.maxLogBytes);
  settings.maxLogBytes = std::max<uint64_t>(settings.maxLogBytes, 1);
  fields.readText("address", settings.address);
  fields.readText("events", settings.events);
  fields.readText("log", settings.log);
  fields.readNumber("interactive", settings.interactive);
  fields.readNumber("hasSide", settings.hasSide);
  return settings;
}

}  // namespace job::durable
