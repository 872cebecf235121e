#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "core/routines.h"

namespace blastoff {

enum class Mode { automatic, cpu, gpu };
enum class KernelChoice { automatic, portable };
enum class LogLevel { off, warn, summary, offload, all };
enum class LogFormat { text, json };

struct MemoryCap {
  double amount = 0;
  bool is_percentage = false;

  Index bytes(Index device_bytes) const;
};

struct Settings {
  Mode mode = Mode::automatic;
  std::string device = "auto";
  KernelChoice kernel = KernelChoice::automatic;
  // Per routine, the N of the smallest N x N x N product to offload.
  std::array<std::optional<Index>, kRoutines.size()> thresholds;
  std::optional<MemoryCap> device_memory;
  bool verify = false;    // Check each offloaded level-3 result.
  std::string cache_dir;  // Empty: no cache.

  LogLevel log = LogLevel::warn;
  LogFormat log_format = LogFormat::text;
  std::string log_file;  // Empty: stderr.
  std::string mpi_rank = "0";

  // Names each bad value. Unless it is empty, every call stays on the CPU.
  std::string problems;
};

// Looks up an environment variable, like getenv.
using Environment = std::function<const char*(const char*)>;

Settings read_settings(const Environment& environment);

}  // namespace blastoff
