// The outermost fields of a JSON object. Collecting only these saves building a document for every line.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "report/record.h"

namespace blastoff {

class JsonFields final : nlohmann::json::json_sax_t {
 public:
  explicit JsonFields(std::string_view line) {
    fields_.reserve(kUsualFields);
    valid_ = nlohmann::json::sax_parse(line, static_cast<nlohmann::json::json_sax_t*>(this));
  }

  // If not, the fields are those before the error.
  bool valid() const { return valid_; }
  bool has(std::string_view name) const { return find(name) != nullptr; }
  template <class T>
  bool has(std::string_view name) const {
    return std::get_if<T>(find(name)) != nullptr;
  }

  // T is bool, double or std::string. Null if the field is absent or null.
  template <class T>
  const T* optional(std::string_view name) const {
    const Value* value = find(name);
    if (value == nullptr || std::holds_alternative<std::nullptr_t>(*value)) return nullptr;
    if (const T* typed = std::get_if<T>(value)) return typed;
    throw DamagedRecord(fmt::format("{} has the wrong type", name));
  }
  template <class T>
  const T& required(std::string_view name) const {
    if (const T* value = optional<T>(name)) return *value;
    throw DamagedRecord(fmt::format("{} is missing", name));
  }

 private:
  struct Nested {};
  using Value = std::variant<std::nullptr_t, Nested, bool, double, std::string>;

  static constexpr std::size_t kUsualFields = 32;
  // Copying a document recurses, so a deep one would overflow the stack.
  static constexpr int kDeepest = 16;

  const Value* find(std::string_view name) const {
    for (const auto& [known, value] : fields_) {
      if (known == name) return &value;
    }
    return nullptr;
  }
  template <class T>
  bool store(const T& value) {
    if (depth_ == 1 && !fields_.empty()) fields_.back().second = value;
    return true;
  }
  bool descend() { return store(Nested{}) && ++depth_ <= kDeepest; }
  bool ascend() { return depth_-- > 0; }

  bool key(std::string& name) override {
    if (depth_ == 1) fields_.emplace_back(name, nullptr);
    return true;
  }
  bool null() override { return true; }
  bool boolean(bool value) override { return store(value); }
  bool number_integer(std::int64_t value) override { return store(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) override { return store(static_cast<double>(value)); }
  bool number_float(double value, const std::string&) override { return store(value); }
  bool string(std::string& value) override { return store(value); }
  bool binary(binary_t&) override { return false; }
  bool start_object(std::size_t) override { return descend(); }
  bool start_array(std::size_t) override { return descend(); }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception&) override { return false; }

  std::vector<std::pair<std::string, Value>> fields_;
  int depth_ = 0;
  bool valid_ = false;
};

}  // namespace blastoff
