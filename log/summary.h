// Totals per routine: of a process, of all the processes that `blastoff run` started, or of a log.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "log/record.h"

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

  Index calls() const { return gpu.calls + cpu.calls; }
  double seconds() const { return gpu.seconds + cpu.seconds; }
  void merge(const RoutineTotals& other);
  // Beyond a few dozen distinct reasons, the rest are counted together.
  void count_reason(std::string_view reason, Index count);
  // The commonest reason comes first.
  std::vector<std::pair<std::string, Index>> top_reasons(std::size_t most) const;
  nlohmann::ordered_json to_json() const;
};

struct Summary {
  std::map<std::string, RoutineTotals, std::less<>> routines;
  bool dry_run = false;  // The savings are then what the profile's machine would have made.

  void add(const CallRecord& call);
  void merge(const Summary& other);
  RoutineTotals total() const;

  // These two methods are in json_format.cpp and text_format.cpp. Print the table's lines through `printable`.
  nlohmann::ordered_json to_json() const;
  std::vector<std::string> table() const;
};

}  // namespace blastoff
