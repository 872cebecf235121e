// Totals per routine: of one process, of all that `blastoff run` started, or of a log.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "core/precision.h"

namespace blastoff {

struct RouteTotals {
  Index calls = 0;
  double seconds = 0;
};

struct RoutineTotals {
  RouteTotals gpu;
  RouteTotals cpu;
  double predicted_cpu_seconds = 0;  // Had every call stayed on the CPU.
  double saved_seconds = 0;          // Negative if offloading lost time.
  std::map<std::string, Index, std::less<>> cpu_reasons;

  void merge(const RoutineTotals& other);
  // Adds to the count of a reason. Beyond a few dozen distinct ones, they are counted together.
  void count_reason(std::string_view reason, Index calls);
  nlohmann::ordered_json to_json() const;
  // The commonest first.
  std::vector<std::pair<std::string, Index>> top_reasons(std::size_t most) const;
};

// The columns of a table of totals. The last is for the caller to fill.
std::string totals_heading(std::string_view first, bool dry_run, std::string_view last);
std::string totals_row(std::string_view name, const RoutineTotals& totals);

struct Summary {
  struct Entry {
    std::string_view routine;
    bool offloaded;
    std::string_view reason;
    double seconds;
    double predicted_cpu_seconds;
    double saved_seconds;
  };

  void add(const Entry& call);
  void merge(const Summary& other);
  RoutineTotals total() const;

  // The fields of a JSON summary record. Those that an older release did not write count as zero.
  nlohmann::ordered_json to_json() const;
  static Summary from_json(const nlohmann::ordered_json& record);
  // Lines for people. They hold routine names and reasons as given, so print them through `printable`.
  std::vector<std::string> table() const;

  std::map<std::string, RoutineTotals, std::less<>> routines;
  bool dry_run = false;  // The savings are then what the profile's machine would have made.
};

}  // namespace blastoff
