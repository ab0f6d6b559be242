#pragma once

#include <algorithm>
#include <vector>

#include "number.h"

namespace job {

// A message from the host: its name, then "name=value" fields, each ended by NUL. Texts point into it.
class Fields {
 public:
  explicit Fields(std::string_view message) {
    fields_.reserve(static_cast<size_t>(std::count(message.begin(), message.end(), '\0')));
    for (size_t end = 0; (end = message.find('\0')) != std::string_view::npos; message.remove_prefix(end + 1))
      fields_.push_back(message.substr(0, end));
    ok_ = message.empty();
  }

  std::string_view name() const { return fields_.empty() ? "" : fields_[0]; }
  // False if the message is cut short, or a field that was read is malformed.
  bool ok() const { return ok_; }

  // Every value of that name, in order.
  std::vector<const char*> all(std::string_view name) const {
    std::vector<const char*> values;
    for (const std::string_view field : fields_) {
      if (field.size() > name.size() && field[name.size()] == '=' && field.substr(0, name.size()) == name)
        values.push_back(field.data() + name.size() + 1);
    }
    return values;
  }

  // Each of these says whether the field is there, and leaves `value` alone if it is not.
  bool readText(std::string_view name, const char*& value) const {
    const auto values = all(name);
    if (!values.empty()) value = values[0];
    return !values.empty();
  }

  // A whole number that `Integer` holds, and not below 0.
  template <typename Integer = int, typename Value>
  bool readNumber(std::string_view name, Value& value) {
    const char* text = nullptr;
    if (!readText(name, text)) return false;
    const Integer number = parseNumber<Integer>(text).value_or(-1);
    value = static_cast<Value>(std::max<Integer>(number, 0));
    return check(number >= 0);
  }

  // `choices` are in the order of the enum.
  template <typename Enum, typename Choices>
  bool readChoice(std::string_view name, const Choices& choices, Enum& value) {
    const char* text = nullptr;
    if (!readText(name, text)) return false;
    const auto found = std::find(choices.begin(), choices.end(), std::string_view(text));
    if (found != choices.end()) value = static_cast<Enum>(found - choices.begin());
    return check(found != choices.end());
  }

 private:
  bool check(bool good) {
    ok_ = ok_ && good;
    return good;
  }

  std::vector<std::string_view> fields_;
  bool ok_ = true;
};

}  // namespace job
