// The settings that a policy file and the variables share. Each is read from text, wherever that came from.
#pragma once

#include <map>
#include <stdexcept>

#include "policy/settings.h"

namespace blastoff {

// What one source, the file or the variables, says about routes.
struct RouteSettings {
  std::optional<Route> mode;
  std::optional<Index> threshold;
  std::map<RoutineId, Index> own_thresholds;
  std::vector<Rule> rules;
};

// Its message completes "... but must be".
struct BadValue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Setting {
  // What a relative path in a policy file starts from.
  enum class Path { none, working_directory, policy_folder, policy_folder_unless_bare };

  std::string_view key;  // The variable is BLASTOFF_ and this in upper case.
  void (*read)(std::string_view text, Settings& settings, RouteSettings& routes);
  Path path = Path::none;
};

const std::vector<Setting>& setting_table();

// These throw BadValue.
Index read_size(std::string_view text);
Route read_route(std::string_view text);
// The position of the text among the words.
std::size_t read_word(std::string_view text, const std::vector<std::string_view>& words);

std::string complaint(std::string_view name, std::string_view text, const BadValue& error);

}  // namespace blastoff
