#pragma once

#include "../common/bind.h"

namespace job {

// What is waiting to be read from a pipe or a socket. 0 if that cannot be told.
int unreadBytes(int fd);

void exportProcessBindings(Napi::Object exports);
void exportHostBindings(Napi::Object exports);
void exportKeeperBindings(Napi::Object exports);
void exportDescriptorBindings(Napi::Object exports);
void exportTerminalBindings(Napi::Object exports);
void exportActivityBindings(Napi::Object exports);
void exportDurableBindings(Napi::Object exports);
void exportInputBindings(Napi::Object exports);

}  // namespace job
