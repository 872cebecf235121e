#pragma once

#include <functional>
#include <memory>

#include "core/job.h"
#include "core/trial.h"
#include "prepare/cpu_library.h"

namespace blastoff {

// Runs a call on one route. False if it could not.
using Runner = std::function<bool(const Call&)>;

Runner cpu_runner(const CpuLibrary& library);
// For trials of one routine.
Runner cpu_runner(const CpuFunction& function);

// Whether it is in standard level 3 or in LAPACK.
bool can_be_timed(const Routine& routine);

// Times trials on arrays of its own.
class TrialTimer {
 public:
  // Only the part of the arrays that trials use is ever touched.
  explicit TrialTimer(Index array_bytes);

  // The size of the trial's largest operand.
  static Index array_bytes(const Trial& trial);

  // The shortest of some runs, or nothing if the runner fails. A trial that takes longer than `enough_seconds` is
  // not repeated.
  std::optional<double> time(const Trial& trial, const Runner& runner, int runs, double enough_seconds);

 private:
  struct Arrays {
    std::unique_ptr<std::byte[]> inputs;
    std::unique_ptr<std::byte[]> output;
    Index filled_bytes = 0;
  };

  Index array_bytes_;
  std::array<Arrays, 2> arrays_;  // Of floats and of doubles.
};

}  // namespace blastoff
