#include "policy/settings.h"

#include <cmath>
#include <filesystem>
#include <memory>

#include "core/text.h"
#include "host/files.h"
#include "host/launcher_process.h"
#include "host/policy_path.h"
#include "policy/policy_file.h"
#include "policy/routine_names.h"

namespace blastoff {
namespace {

std::string variable_for(std::string_view key) { return "BLASTOFF_" + upper_case(key); }
std::string threshold_variable(const Routine& routine) {
  return variable_for(std::string("threshold_") + routine.name.data());
}

class Variables {
 public:
  Variables(const Environment& environment, Settings& settings) : environment_(environment), settings_(settings) {}

  // Empty if the variable is unset or blank.
  std::string text(const std::string& name) const {
    const char* value = environment_(name.c_str());
    return std::string(trimmed(value != nullptr ? value : ""));
  }

  // Passes on the variable's value, if it has one.
  void read(const std::string& name, const std::function<void(std::string_view)>& reader) const {
    const std::string value = text(name);
    try {
      if (!value.empty()) reader(value);
    } catch (const BadValue& error) {
      settings_.add_problem(complaint(name, value, error));
    }
  }

 private:
  const Environment& environment_;
  Settings& settings_;
};

// What other programs' variables say. Our own file and variables override it.
void read_defaults(const Environment& environment, const Variables& variables, Settings& settings) {
  const auto cache = std::make_unique<Path>();
  user_folder(*cache, environment, "XDG_CACHE_HOME", ".cache");
  settings.cache_dir = cache->data();
  Placement& placement = settings.placement;
  placement = read_placement([&](const char* name) { return variables.text(name); }, has_controlling_terminal);
  placement.host_gpus = std::max(placement.host_gpus, gpus_for_each_rank(placement) * placement.local_ranks);
}

void read_clblast_device(const Variables& variables, Settings& settings) {
  std::optional<Index> platform;
  std::optional<Index> device;
  variables.read("CLBLAST_PLATFORM", [&](std::string_view text) { platform = read_size(text); });
  variables.read("CLBLAST_DEVICE", [&](std::string_view text) { device = read_size(text); });
  if (!platform && !device) return;
  settings.device = std::to_string(platform.value_or(0)) + ":" + std::to_string(device.value_or(0));
  settings.device_origin = "CLBLAST_PLATFORM and CLBLAST_DEVICE";
}

RouteSettings read_file(const Surroundings& surroundings, const Variables& variables, Settings& settings) {
  settings.policy_file = variables.text("BLASTOFF_POLICY");
  const auto found = std::make_unique<Path>();
  if (settings.policy_file.empty() &&
      find_policy(*found, surroundings.environment, surroundings.own_folder.c_str()) != PolicySource::none) {
    settings.policy_file = std::filesystem::path(found->data()).lexically_normal();
  }
  try {
    if (!settings.policy_file.empty())
      return read_policy(read_text_file(settings.policy_file), surroundings, settings);
  } catch (const std::runtime_error& error) {
    settings.add_problem(error.what());
  }
  return {};
}

RouteSettings read_variables(const Variables& variables, Settings& settings) {
  RouteSettings routes;
  for (const Setting& setting : setting_table()) {
    variables.read(variable_for(setting.key), [&](std::string_view text) { setting.read(text, settings, routes); });
  }
  for (const Routine& routine : kRoutines) {
    variables.read(threshold_variable(routine),
                   [&](std::string_view text) { routes.own_thresholds[routine.id] = read_size(text); });
  }
  if (!variables.text("BLASTOFF_DEVICE").empty()) settings.device_origin = "BLASTOFF_DEVICE";
  if (!variables.text("BLASTOFF_PROFILE").empty()) settings.profile_origin.clear();
  if (settings.device_origin.empty()) read_clblast_device(variables, settings);
  settings.totals_dir = variables.text("BLASTOFF_TOTALS_DIR");
  return routes;
}

// One source's own rules come before its mode, and that before its thresholds.
void append_rules(std::vector<Rule>& rules, const RouteSettings& routes) {
  rules.insert(rules.end(), routes.rules.begin(), routes.rules.end());
  if (routes.mode == Route::cpu) rules.push_back({Route::cpu, "mode is cpu"});
  if (routes.mode == Route::gpu) rules.push_back({Route::gpu, "mode is gpu"});
  const auto append_threshold = [&](const RoutineSet& routines, Index size) {
    rules.push_back({.route = Route::gpu,
                     .reason = "at or above the threshold",
                     .routines = routines,
                     .least_work = work_of_size(size),
                     .is_threshold = true});
    rules.push_back(
        {.route = Route::cpu, .reason = "below the threshold", .routines = routines, .is_threshold = true});
  };
  for (const auto& [routine, size] : routes.own_thresholds)
    append_threshold(RoutineSet{}.set(index_of(routine)), size);
  if (routes.threshold) append_threshold(~RoutineSet{}, *routes.threshold);
}

}  // namespace

Index MemoryCap::bytes(Index device_bytes) const {
  const auto total = static_cast<double>(device_bytes);
  return std::llround(std::min(total, is_percentage ? total * amount / 100 : amount));
}

bool Settings::shares_calls() const { return lower_case(device) == "all" || device.find(',') != std::string::npos; }

void Settings::add_problem(const std::string& problem) {
  if (problems.empty()) rules.insert(rules.begin(), {Route::cpu, "a setting is invalid"});
  problems += (problems.empty() ? "" : "; ") + problem;
}

Settings read_settings(const Surroundings& surroundings) {
  Settings settings;
  const Variables variables(surroundings.environment, settings);
  read_defaults(surroundings.environment, variables, settings);
  RouteSettings from_file = read_file(surroundings, variables, settings);
  const RouteSettings from_variables = read_variables(variables, settings);

  settings.mode = from_variables.mode.value_or(from_file.mode.value_or(Route::automatic));
  if (from_variables.mode) from_file.mode.reset();
  if (settings.verify || settings.shares_calls()) settings.reuse = Reuse::off;
  if (settings.verify)
    settings.rules.push_back({Route::cpu, "LAPACK results cannot be verified", routines_of_level("lapack")});
  append_rules(settings.rules, from_variables);
  append_rules(settings.rules, from_file);
  return settings;
}

std::vector<std::string> variable_names() {
  std::vector<std::string> names{"BLASTOFF_POLICY", "BLASTOFF_TOTALS_DIR"};
  for (const Setting& setting : setting_table()) names.push_back(variable_for(setting.key));
  for (const Routine& routine : kRoutines) names.push_back(threshold_variable(routine));
  return names;
}

}  // namespace blastoff
