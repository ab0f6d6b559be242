#include "../posix/dispositions.h"

#include "proc_file.h"
#include "proc_text.h"

namespace job::os {

std::optional<Dispositions> readDispositions(pid_t pid) {
  return parseDispositions(readFile(folderOf(pid) + "/status", Length::kAny).value_or(""));
}

}  // namespace job::os
