#pragma once

#include "../common/bind.h"

namespace job {

void exportProcessBindings(Napi::Object exports);
void exportKeeperBindings(Napi::Object exports);
void exportDescriptorBindings(Napi::Object exports);
void exportTerminalBindings(Napi::Object exports);
void exportActivityBindings(Napi::Object exports);
void exportInputBindings(Napi::Object exports);

}  // namespace job
