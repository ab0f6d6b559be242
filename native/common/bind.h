// A binding is a plain C++ function. Its parameters are read by `fromJs` and its result is made by `toJs`, so
// it throws by returning an `OsError`. A last parameter of type `Napi::Env` takes no argument.
#pragma once

#include <functional>
#include <unordered_map>

#include "js.h"

namespace job {

using Call = const Napi::CallbackInfo&;

template <typename Returned, typename... Parameters>
struct Signature {
  // Calls `function` with `subject`, if there is one, and then with the arguments from `first` on.
  template <typename Function, typename... Subject>
  static Napi::Value call(Call info, size_t first, Function function, Subject&... subject) {
    auto arguments = std::tuple_cat(std::tie(subject...), read(info, first, Indices()));
    if constexpr (std::is_void_v<Returned>) {
      std::apply(function, std::move(arguments));
      return info.Env().Undefined();
    } else {
      return toJs(info.Env(), std::apply(function, std::move(arguments)));
    }
  }

 private:
  using Indices = std::index_sequence_for<Parameters...>;

  template <size_t... Index>
  static auto read(Call info, [[maybe_unused]] size_t first, std::index_sequence<Index...> /*indices*/) {
    return std::make_tuple(fromJs<std::decay_t<Parameters>>(info[first + Index])...);
  }
};

// These only name types: of a function, and of one that takes a subject first.
template <typename Returned, typename... Parameters>
Signature<Returned, Parameters...> ofFunction(std::function<Returned(Parameters...)>);
template <typename Returned, typename Subject, typename... Parameters>
Signature<Returned, Parameters...> ofMethod(std::function<Returned(Subject&, Parameters...)>);
template <typename Returned, typename Subject, typename... Parameters>
Signature<Returned, Parameters...> ofMethod(Returned (Subject::*)(Parameters...));

template <typename Function>
void exportFunction(Napi::Object exports, const char* name, Function function) {
  using Bound = decltype(ofFunction(std::function(function)));
  const auto binding = [function](Call info) { return Bound::call(info, 0, function); };
  exports.Set(name, Napi::Function::New(exports.Env(), binding, name));
}

// `function` takes `state` first, which must last as long as the environment.
template <typename Function, typename State>
void exportFunction(Napi::Object exports, const char* name, Function function, State* state) {
  using Bound = decltype(ofMethod(std::function(function)));
  const auto binding = [function, state](Call info) { return Bound::call(info, 0, function, *state); };
  exports.Set(name, Napi::Function::New(exports.Env(), binding, name));
}

// What JavaScript names by number, so that garbage collection ends nothing.
template <typename Entry>
struct Numbered {
  // What a call throws for a number that names nothing.
  OsError unknown;
  std::unordered_map<int, Entry> entries{};
  int last = 0;

  int unusedNumber() {
    do {
      last = last % INT32_MAX + 1;
    } while (entries.count(last) > 0);
    return last;
  }

  // `method` takes the entry that the first argument names.
  template <typename Method>
  void exportMethod(Napi::Object exports, const char* name, Method method) {
    using Bound = decltype(ofMethod(std::function(method)));
    const auto binding = [this, method](Call info) {
      const auto found = entries.find(fromJs<int>(info[0]));
      return found == entries.end() ? toJs(info.Env(), unknown) : Bound::call(info, 1, method, found->second);
    };
    exports.Set(name, Napi::Function::New(exports.Env(), binding, name));
  }
};

}  // namespace job
