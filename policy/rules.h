// What the user has decided, ahead of the cost model.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "core/call.h"

namespace blastoff {

enum class Route { automatic, cpu, gpu };

using RoutineSet = std::bitset<kRoutines.size()>;

struct Rule {
  Route route;
  std::string reason;
  RoutineSet routines = ~RoutineSet{};
  double least_work = 0;
  double most_work = std::numeric_limits<double>::infinity();
  bool is_threshold = false;

  bool matches(RoutineId routine, double work) const {
    return routines[index_of(routine)] && least_work <= work && work <= most_work;
  }
};

// Users give a size as the N of an N x N x N product with the same work.
constexpr double work_of_size(Index size) {
  const auto side = static_cast<double>(size);
  return gemm_work(side, side, side);
}

// The first rule that matches. Null if none does.
const Rule* rule_for(const std::vector<Rule>& rules, RoutineId routine, double work);

// Every call whose `work_bound` is less than this stays on the CPU.
double least_offloaded_work(const std::vector<Rule>& rules, RoutineId routine);

// Whether a mode or a rule leaves a copy of that length to the CPU BLAS. Thresholds concern only the device.
bool forbids_copy_threads(const std::vector<Rule>& rules, RoutineId routine, double length);

}  // namespace blastoff
