#include "js.h"

// After windows.h, which it does not include.
#include <tlhelp32.h>

namespace sij {

Napi::Value ProcessTable(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const Handle snapshot = Guarded(env, [] {
    return Handle::From(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0), "CreateToolhelp32Snapshot");
  });
  Napi::Array table = Napi::Array::New(env);
  PROCESSENTRY32W entry{};
  entry.dwSize = sizeof entry;
  for (BOOL more = Process32FirstW(snapshot.get(), &entry); more;
       more = Process32NextW(snapshot.get(), &entry)) {
    const Process process = Process::Open(entry.th32ProcessID);
    if (process.HasExited()) continue;
    ProcessFacts facts = process.Describe();
    // The snapshot has these even for a process that cannot be opened.
    facts.ppid = entry.th32ParentProcessID;
    facts.name = entry.szExeFile;
    Napi::Object row = ToJs(env, facts);
    row.Set("pgid", 0);
    row.Set("sid", 0);
    row.Set("state", "R");
    row.Set("threads", entry.cntThreads);
    row.Set("startTime", facts.start_ms);
    table.Set(table.Length(), row);
  }
  return table;
}

}  // namespace sij
