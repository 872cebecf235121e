#pragma once

#include <functional>
#include <optional>
#include <string>

#include "host/launcher.h"
#include "policy/rules.h"

namespace blastoff {

enum class KernelChoice { automatic, portable, fp64_tensor };
enum class StartUp { count, ignore };
enum class Reuse { automatic, hash, off };
enum class LogLevel { off, warn, summary, offload, all };
enum class LogFormat { text, json };

struct MemoryCap {
  double amount = 0;
  bool is_percentage = false;

  Index bytes(Index device_bytes) const;
};

struct Settings {
  Route mode = Route::automatic;
  // Modes, thresholds and the policy's own rules, in order of precedence. The cost model gets what none matches.
  std::vector<Rule> rules;
  StartUp start_up = StartUp::count;
  // Threads and processes that use the device at once. Empty: they are counted.
  std::optional<Index> shared_by;
  std::string profile;         // Empty: this machine's, from the cache.
  std::string profile_origin;  // As for the device.
  bool dry_run = false;
  bool helper = true;  // Whether a helper process may compile and measure.

  std::string device = "auto";
  std::string device_origin;  // The variable, or the file and line, that named it.
  KernelChoice kernel = KernelChoice::automatic;
  std::optional<MemoryCap> device_memory;
  Reuse reuse = Reuse::automatic;
  bool verify = false;    // Check each offloaded level-3 result.
  std::string cpu_blas;   // Empty: the caller's.
  std::string cache_dir;  // Empty: no cache.

  LogLevel log = LogLevel::warn;
  LogFormat log_format = LogFormat::text;
  std::string log_file;    // Empty: stderr.
  std::string totals_dir;  // Where `blastoff run` collects each process's totals.

  Placement placement;

  std::string policy_file;  // Empty: there is none.
  // Names what is wrong. Unless it is empty, every call stays on the CPU.
  std::string problems;

  // Whether `device` is `all` or a list, so that one call may be split over several workers.
  bool shares_calls() const;
  void add_problem(const std::string& problem);
};

// Looks up an environment variable, like getenv.
using Environment = std::function<const char*(const char*)>;

struct Surroundings {
  Environment environment;
  std::string own_folder{};                  // Of the libraries or the command.
  std::vector<std::string> program_names{};  // For rules to match.
};

// The defaults, then the policy file, then the variables.
Settings read_settings(const Surroundings& surroundings);

// The names of all the variables that it reads which start with BLASTOFF_.
std::vector<std::string> variable_names();

}  // namespace blastoff
