// What the user has decided, ahead of the cost model.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "core/job.h"

namespace blastoff {

enum class Route { automatic, cpu, gpu };

using RoutineSet = std::bitset<kRoutines.size()>;

struct Rule {
  Route route;
  std::string reason;
  RoutineSet routines = ~RoutineSet{};
  double least_work = 0;
  double most_work = std::numeric_limits<double>::infinity();
};

// Users give a size as the N of an N x N x N product with the same work.
constexpr double work_of_size(Index size) {
  const auto side = static_cast<double>(size);
  return gemm_work(side, side, side);
}

struct Ruling {
  Route route;  // If it is `automatic`, the cost model decides.
  const char* reason;
};

Ruling rule_on(const std::vector<Rule>& rules, const Call& call, const Job& job);

// `rule_on` keeps on the CPU every call whose `work_bound` is less than this.
double least_offloaded_work(const std::vector<Rule>& rules, RoutineId routine);

}  // namespace blastoff
