// The keeper runs with every signal blocked, and takes them only here.
#pragma once

#include "../posix/channel.h"

namespace job {

void blockAllSignals();

// Call after the root has started, so that it inherits no handler.
void catchSignals();

// Sleeps until a child changes, an ending signal comes, the deadline passes, or the host (if any) needs
// attention. Returns whether the host does.
bool sleepUntil(Instant deadline, const Channel* host);

// Whether an ending signal has come since the last call. `evenIfPending` also looks for one not yet
// delivered.
bool takeEndingSignal(bool evenIfPending);

}  // namespace job
