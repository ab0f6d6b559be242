#pragma once

#include "descriptors.h"

namespace job {

// A ConPTY. Its console host is the system's, and no member of the job. It ends when this closes, which the
// host's death also brings about.
class PseudoConsole {
 public:
  // The attribute that gives a new process this console. Older headers lack its name.
  static constexpr DWORD_PTR kAttribute = 0x00020016;

  // Since Windows 10 1809.
  static bool available();
  // What to start a process with, so that its standard descriptors are its console.
  static Stdio stdioOfUser();

  // It reads the first pipe of `stdio`, and writes the second, which ends when the console host has.
  OsError open(int columns, int rows, const Stdio& stdio);
  OsError resize(int columns, int rows) const;
  // Does not wait.
  void close() { console_.reset(); }
  void* get() const { return console_.get(); }

 private:
  static void closeInBackground(HANDLE console);

  Owned<HANDLE, closeInBackground> console_;
};

}  // namespace job
