#pragma once

#include "../../common/bind.h"
#include "../common/process.h"

namespace job {

Napi::Function defineJobLink(Napi::Env env);

}  // namespace job
