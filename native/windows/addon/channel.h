#pragma once

#include <napi.h>

#include "../common/handle.h"

namespace job {

// Windows copies a socket into one named process, and libuv names the child that it gave the ipc channel to.
// This has the channel of `carrier` name `root`. It does nothing in a runtime without libuv.
void redirectChannel(napi_env env, DWORD carrier, DWORD root);

}  // namespace job
