#pragma once

namespace job::os {

// Older C libraries lack these. Calls added since Linux 5.1 have one number on x64 and arm64 alike.
constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;
constexpr long kCloseRange = 436;

}  // namespace job::os
