#include "policy/policy_file.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <filesystem>

#include "core/text.h"
#include "policy/routine_names.h"

namespace blastoff {
namespace {

constexpr Index kFormatVersion = 1;
// toml++ recurses once for each part of a dotted key.
constexpr int kMostDotsInLine = 200;

struct Field {
  std::string key;  // In lower case, with underscores.
  const toml::node* value;
  std::size_t line;
};

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1; --number) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find('\n'));
}

class PolicyReader {
 public:
  PolicyReader(const Surroundings& surroundings, Settings& settings)
      : surroundings_(surroundings), settings_(settings) {}

  RouteSettings read(std::string_view text) {
    const toml::table root = parse(text);
    const std::vector<Field> fields = fields_of(root);
    // A later release's keys would otherwise be blamed.
    if (const auto format = std::ranges::find(fields, "format", &Field::key); format != fields.end()) {
      read_one(*format, [](std::string_view version) {
        if (parse_number<Index>(version) != kFormatVersion)
          throw BadValue("1, the only one that this release reads");
      });
    }
    for (const Field& field : fields) {
      if (field.key == "rule" || field.key == "rules") {
        read_rules(field);
      } else if (field.key == "thresholds") {
        read_thresholds(field);
      } else if (field.key != "format") {
        read_setting(field);
      }
    }
    return std::move(routes_);
  }

 private:
  std::string place(std::size_t line) const { return fmt::format("{}:{}", settings_.policy_file, line); }
  [[noreturn]] void fail(std::size_t line, std::string_view cause) const {
    throw std::runtime_error(fmt::format("{}: {}", place(line), cause));
  }

  toml::table parse(std::string_view text) const {
    std::size_t line = 1;
    int dots = 0;
    for (const char letter : text) {
      if (letter == '\0') fail(line, "this is not UTF-8 text, which TOML requires; it may be saved as UTF-16");
      line += letter == '\n' ? 1 : 0;
      dots = letter == '\n' ? 0 : dots + (letter == '.' ? 1 : 0);
      if (dots > kMostDotsInLine) fail(line, fmt::format("a line may hold {} dots at most", kMostDotsInLine));
    }
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const auto [bad_line, column] = error.source().begin;
      const bool in_value = line_of(text, bad_line).substr(0, column).find('=') != std::string_view::npos;
      fail(bad_line,
           fmt::format("{}{}", error.description(), in_value ? R"( (text needs plain quotes: mode = "gpu"))" : ""));
    }
  }

  // In the order of the file.
  std::vector<Field> fields_of(const toml::table& table) const {
    std::map<std::string, Field> by_key;
    for (const auto& [typed, value] : table) {
      Field field{lower_case(typed.str()), &value, typed.source().begin.line};
      std::ranges::replace(field.key, '-', '_');
      if (const auto [known, is_new] = by_key.try_emplace(field.key, field); !is_new) {
        fail(std::max(field.line, known->second.line), in_quotes(field.key) + " is set twice");
      }
    }
    std::vector<Field> fields;
    fields.reserve(by_key.size());
    for (const auto& [key, field] : by_key) fields.push_back(field);
    std::ranges::sort(fields, {}, &Field::line);
    return fields;
  }

  template <class Reader>
  void read_one(const Field& field, Reader reader) const {
    std::string text;
    if (const auto* string = field.value->as_string()) {
      text = trimmed(string->get());
    } else if (const auto* integer = field.value->as_integer()) {
      text = std::to_string(integer->get());
    } else if (const auto* real = field.value->as_floating_point()) {
      text = fmt::format("{}", real->get());
    } else if (const auto* boolean = field.value->as_boolean()) {
      text = boolean->get() ? "true" : "false";
    } else {
      fail(field.line, fmt::format("{0} must be one word or number, written as {0} = ...", field.key));
    }
    try {
      reader(text);
    } catch (const BadValue& error) {
      fail(field.line, complaint(field.key, text, error));
    }
  }

  // One value or a list of them.
  template <class Reader>
  void read_each(const Field& field, Reader reader) const {
    const toml::array* list = field.value->as_array();
    if (list == nullptr) return read_one(field, reader);
    if (list->empty()) fail(field.line, field.key + " is an empty list, which nothing would match");
    for (const toml::node& item : *list) read_one({field.key, &item, item.source().begin.line}, reader);
  }

  static const Setting* find_setting(std::string_view key) {
    const auto found = std::ranges::find(setting_table(), key, &Setting::key);
    return found != setting_table().end() ? &*found : nullptr;
  }

  [[noreturn]] void fail_unknown(const Field& field, const std::vector<std::string>& known) const {
    if (find_setting(field.key) != nullptr) {
      fail(field.line, field.key + " is a general setting, so it must come above the first [heading]");
    }
    const std::string_view key = field.key;
    fail(field.line, fmt::format("unknown key {}; the nearest is '{}'", in_quotes(key),
                                 nearest(key.substr(key.starts_with("blastoff_") ? 9 : 0), known)));
  }

  std::string resolved(std::string_view text, Setting::Path kind) const {
    using enum Setting::Path;
    if (kind == none) return std::string(text);
    const char* home = surroundings_.environment("HOME");
    if (text.starts_with("~/") && home != nullptr) return home + std::string(text.substr(1));
    const auto beside_policy = std::filesystem::path(settings_.policy_file).parent_path() / text;
    const bool is_name = kind == policy_folder_unless_bare && text.find('/') == std::string_view::npos &&
                         access(beside_policy.c_str(), F_OK) != 0;
    return kind == working_directory || is_name ? std::string(text)
                                                : std::filesystem::absolute(beside_policy).string();
  }

  void read_setting(const Field& field) {
    const Setting* setting = find_setting(field.key);
    if (setting == nullptr) {
      std::vector<std::string> known{"format", "rule", "thresholds"};
      for (const Setting& each : setting_table()) known.emplace_back(each.key);
      if (field.key.starts_with("threshold_")) fail(field.line, "one routine's threshold goes under [thresholds]");
      if (std::ranges::count(rule_keys(), field.key) > 0)
        fail(field.line, field.key + " must follow a [[rule]] line");
      fail_unknown(field, known);
    }
    read_one(field, [&](std::string_view text) {
      if (text.empty()) return;
      setting->read(resolved(text, setting->path), settings_, routes_);
      if (field.key == "device") settings_.device_origin = place(field.line);
      if (field.key == "profile") settings_.profile_origin = place(field.line);
    });
  }

  void read_thresholds(const Field& heading) {
    const toml::table* table = heading.value->as_table();
    if (table == nullptr) fail(heading.line, "[thresholds] is a heading, with lines such as dgemm = 1024 under it");
    for (const Field& field : fields_of(*table)) {
      const Routine* routine = find_routine(field.key);
      if (routine == nullptr) fail_unknown(field, routine_names());
      read_one(field, [&](std::string_view text) { routes_.own_thresholds[routine->id] = read_size(text); });
    }
  }

  void read_rules(const Field& heading) {
    const toml::array* list = heading.value->as_array();
    if (list == nullptr || !(list->empty() || list->is_array_of_tables())) {
      fail(heading.line, "each rule starts with the line [[rule]], in double brackets");
    }
    // Two lists would lose the order of their rules.
    if (std::exchange(has_rules_, true)) fail(heading.line, "head every rule with [[rule]], spelt the same way");
    for (const toml::node& rule : *list) read_rule(*rule.as_table());
  }

  static std::vector<std::string> rule_keys() {
    return {"route", "routine", "level", "precision", "min_size", "max_size", "program"};
  }

  void read_rule(const toml::table& table) {
    const std::size_t line = table.source().begin.line;
    Rule rule{};
    std::optional<Route> route;
    bool is_for_this_program = true;
    for (const Field& field : fields_of(table)) {
      const auto keep_only = [&](RoutineSet (*routines_of)(std::string_view)) {
        RoutineSet any;
        read_each(field, [&](std::string_view text) { any |= routines_of(text); });
        rule.routines &= any;
      };
      if (field.key == "route") {
        read_one(field, [&](std::string_view text) { route = read_route(text); });
      } else if (field.key == "routine") {
        keep_only(routines_named);
      } else if (field.key == "level") {
        keep_only(routines_of_level);
      } else if (field.key == "precision") {
        keep_only(routines_of_precision);
      } else if (field.key == "min_size" || field.key == "max_size") {
        double& bound = field.key == "min_size" ? rule.least_work : rule.most_work;
        read_one(field, [&](std::string_view text) { bound = work_of_size(read_size(text)); });
      } else if (field.key == "program") {
        is_for_this_program = false;
        read_each(field, [&](const std::string& pattern) { is_for_this_program |= names_this_program(pattern); });
      } else {
        fail_unknown(field, rule_keys());
      }
    }
    if (!route) fail(line, R"(this rule needs route = "cpu", "gpu" or "auto")");
    if (rule.routines.none()) fail(line, "no routine has this rule's name, level and precision together");
    if (rule.least_work > rule.most_work) fail(line, "this rule's min_size is above its max_size");
    rule.route = *route;
    rule.reason = fmt::format("the rule at {} says {}", place(line), *route == Route::cpu ? "cpu" : "gpu");
    if (is_for_this_program) routes_.rules.push_back(std::move(rule));
  }

  bool names_this_program(const std::string& pattern) const {
    const bool is_path = pattern.find('/') != std::string::npos;
    return std::ranges::any_of(surroundings_.program_names, [&](const std::string& path) {
      return fnmatch(pattern.c_str(), is_path ? path.c_str() : basename(path.c_str()), FNM_CASEFOLD) == 0;
    });
  }

  const Surroundings& surroundings_;
  Settings& settings_;
  RouteSettings routes_;
  bool has_rules_ = false;
};

}  // namespace

RouteSettings read_policy(std::string_view text, const Surroundings& surroundings, Settings& settings) {
  return PolicyReader(surroundings, settings).read(text);
}

}  // namespace blastoff
