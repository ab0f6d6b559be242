#pragma once

#include "../../common/bind.h"

namespace job {

Napi::Function defineJobLink(Napi::Env env);
void exportJobObjectBindings(Napi::Object exports);
void exportDurableBindings(Napi::Object exports);

}  // namespace job
