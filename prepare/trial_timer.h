#pragma once

#include <functional>

#include "prepare/cpu_library.h"
#include "routines/trial_call.h"

namespace blastoff {

// Runs calls on one route.
struct Runner {
  std::function<bool(const Call&)> run;  // False if it could not.
  bool wide_integers = true;             // In the arrays that it reads and writes.
};

Runner cpu_runner(const CpuLibrary& library);
// For trials of one routine.
Runner cpu_runner(const CpuFunction& function);

// Times trials on arrays of its own.
class TrialTimer {
 public:
  // For level 3, whose trials share three arrays of up to that size. Only the part that they use is ever touched.
  explicit TrialTimer(Index array_bytes);

  // The shortest of some runs, or nothing if the runner fails. A trial that takes longer than `enough_seconds` is
  // not repeated.
  std::optional<double> time(const Trial& trial, const Runner& runner, int runs, double enough_seconds);

 private:
  using Memory = std::unique_ptr<std::byte[]>;
  struct SharedArrays {
    std::array<Memory, 3> arrays;  // Two inputs and the output.
    Index filled_bytes = 0;
  };
  void use_shared_arrays(Call& call, Index bytes);

  Index array_bytes_;
  std::array<SharedArrays, 2> shared_;  // Of floats and of doubles.
};

// Gives a level-3 call its matrices. The last is the output, so a routine that works in place does not get `b`.
void set_matrices(Call& call, const void* a, const void* b, void* output);

}  // namespace blastoff
