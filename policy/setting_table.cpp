#include "policy/setting_table.h"

#include <fmt/format.h>

#include <span>

#include "core/text.h"

namespace blastoff {
namespace {

using Text = std::string_view;

template <class Enum>
void choose(Enum& setting, Text text, const std::vector<Text>& words) {
  setting = static_cast<Enum>(read_word(text, words));
}

bool read_switch(Text text) { return read_word(text, {"0", "1", "false", "true", "off", "on"}) % 2 == 1; }

MemoryCap read_memory_cap(Text text) {
  const std::map<std::string, double> units{
      {"", 1},         {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12},    {"k", 0x1p10},   {"m", 0x1p20},   {"g", 0x1p30},   {"t", 0x1p40},
      {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40},
  };
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const double amount = parse_number<double>(text.substr(0, digits)).value_or(0);
  const std::string unit = lower_case(trimmed(text.substr(digits)));
  if (amount > 0 && unit == "%" && amount <= 100) return {amount, true};
  if (amount > 0 && units.contains(unit)) return {amount * units.at(unit), false};
  throw BadValue("a size or a share, such as 2GiB or 50%");
}

Index read_count(Text text) {
  const auto count = parse_number<Index>(text);
  if (!count || *count < 1) throw BadValue("a whole number from 1 up");
  return *count;
}

}  // namespace

Index read_size(Text text) {
  const auto size = parse_number<Index>(text);
  if (!size || *size < 0) throw BadValue("a whole number, such as 1024");
  return *size;
}

std::size_t read_word(Text text, const std::vector<Text>& words) {
  const auto found = std::ranges::find(words, lower_case(text));
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  throw BadValue(fmt::format("{} or {}", fmt::join(std::span(words).first(words.size() - 1), ", "), words.back()));
}

Route read_route(Text text) { return static_cast<Route>(read_word(text, {"auto", "cpu", "gpu"})); }

std::string complaint(Text name, Text text, const BadValue& error) {
  return fmt::format("{} is {} but must be {}", name, in_quotes(text), error.what());
}

const std::vector<Setting>& setting_table() {
  using enum Setting::Path;
  using S = Settings&;
  using R = RouteSettings&;
  // Never destroyed, because the first call may come from an exit handler.
  static const auto* const table = new std::vector<Setting>{
      {"mode", [](Text text, S, R routes) { routes.mode = read_route(text); }},
      {"threshold", [](Text text, S, R routes) { routes.threshold = read_size(text); }},
      {"start_up", [](Text text, S to, R) { choose(to.start_up, text, {"count", "ignore"}); }},
      {"shared_by", [](Text text, S to, R) { to.shared_by = read_count(text); }},
      {"profile", [](Text text, S to, R) { to.profile = text; }, policy_folder_unless_bare},
      {"dry_run", [](Text text, S to, R) { to.dry_run = read_switch(text); }},
      {"helper", [](Text text, S to, R) { to.helper = read_switch(text); }},
      {"device", [](Text text, S to, R) { to.device = text; }},
      {"device_memory", [](Text text, S to, R) { to.device_memory = read_memory_cap(text); }},
      {"kernel", [](Text text, S to, R) { choose(to.kernel, text, {"auto", "portable", "fp64-tensor"}); }},
      {"reuse", [](Text text, S to, R) { choose(to.reuse, text, {"auto", "hash", "off"}); }},
      {"verify", [](Text text, S to, R) { to.verify = read_switch(text); }},
      {"cpu_blas", [](Text text, S to, R) { to.cpu_blas = text; }, policy_folder_unless_bare},
      {"cache_dir", [](Text text, S to, R) { to.cache_dir = text; }, policy_folder},
      {"log", [](Text text, S to, R) { choose(to.log, text, {"off", "warn", "summary", "offload", "all"}); }},
      {"log_file", [](Text text, S to, R) { to.log_file = text; }, working_directory},
      {"log_format", [](Text text, S to, R) { choose(to.log_format, text, {"text", "json"}); }},
  };
  return *table;
}

}  // namespace blastoff
