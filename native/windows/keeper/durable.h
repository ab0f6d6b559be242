#pragma once

namespace job {

// Starts a durable job and keeps it to its end. Stdin is an overlapped pipe to the host that starts it, and
// stdout the job's lock.
bool keepDurable();

}  // namespace job
