// What a log says, whichever format it is in.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <tuple>

#include "core/parameters.h"
#include "core/precision.h"

namespace blastoff {

// By parameter. Those that the record lacks are empty.
using LoggedSizes = std::array<std::optional<double>, kParameterCount>;

inline constexpr Index kNoRank = -1;

// Ranks on different hosts may have one process id.
struct ProcessId {
  Index pid = 0;
  Index rank = kNoRank;

  bool operator==(const ProcessId&) const = default;
  bool operator<(const ProcessId& other) const { return std::tie(pid, rank) < std::tie(other.pid, other.rank); }
};

struct Writer {
  ProcessId process;
  std::string_view host{};  // Of a rank.
};

struct LoggedCall {
  Writer writer;
  std::string_view routine;
  LoggedSizes sizes;
  std::optional<double> work;
  bool offloaded = false;
  bool dry_run = false;
  std::string_view reason;
  double seconds = 0;
  double start_up_seconds = 0;  // Part of `seconds`.
  std::optional<double> predicted_cpu_seconds;
  std::optional<double> predicted_gpu_seconds;
  double saved_seconds = 0;
};

// A line that blastoff began to write, but that is not a sound record. The message says what is wrong with it.
struct DamagedRecord : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// No real log comes near these, and sums of them stay finite.
inline constexpr double kMostSeconds = 1e12;
inline constexpr double kMostCalls = 1e15;
inline constexpr double kMostSize = 1e19;
inline constexpr double kMostWork = 1e80;

inline double in_range(std::string_view name, double value, double least, double most) {
  if (value >= least && value <= most) return value;
  throw DamagedRecord(std::string(name) + " is out of range");
}

}  // namespace blastoff
