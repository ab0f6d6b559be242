#pragma once

#include <napi.h>

#include <string>
#include <vector>

#include "../common/process_info.h"

namespace sij {

// Shaped as Node shapes a failed system call.
Napi::Error ToJsError(Napi::Env env, const OsError& error);

template <typename Body>
auto Guarded(Napi::Env env, Body body) {
  try {
    return body();
  } catch (const OsError& error) {
    throw ToJsError(env, error);
  }
}

// Both sides are UTF-16, so nothing is lost, not even a lone surrogate.
std::wstring ToWide(Napi::Value string);
Napi::String ToJs(Napi::Env env, const std::wstring& text);
// As a `Member`.
Napi::Object ToJs(Napi::Env env, const ProcessFacts& process);

template <typename Item, typename Convert>
Napi::Array ToJsArray(Napi::Env env, const std::vector<Item>& items, Convert convert) {
  Napi::Array array = Napi::Array::New(env, items.size());
  for (uint32_t i = 0; i < items.size(); i++) array.Set(i, convert(items[i]));
  return array;
}

// Keeps a wrapped object from the garbage collector, and calls `Owner::OnEnvironmentEnd` if its thread ends
// first.
template <typename Owner>
class Pin {
 public:
  void Hold(Owner* owner) {
    owner->Ref();
    napi_add_env_cleanup_hook(owner->Env(), OnEnd, this);
    owner_ = owner;
  }

  void Drop() {
    if (!owner_) return;
    napi_remove_env_cleanup_hook(owner_->Env(), OnEnd, this);
    std::exchange(owner_, nullptr)->Unref();
  }

 private:
  static void OnEnd(void* pin) { std::exchange(static_cast<Pin*>(pin)->owner_, nullptr)->OnEnvironmentEnd(); }

  Owner* owner_ = nullptr;
};

Napi::Function DefineJobLink(Napi::Env env);
Napi::Function DefineJobObject(Napi::Env env);
Napi::Value ProcessTable(const Napi::CallbackInfo& info);

}  // namespace sij
