#pragma once

#include "routines/lapack/lapack_kernels.h"
#include "steps/reflectors.h"

namespace blastoff {

// The device memory of a LAPACK task: scratch for products and for reflectors, and then the task's own buffers.
struct LapackPlan {
  enum : std::size_t { kProducts = 0, kReflectors = 3, kOwn = 6 };

  struct Needs {
    Precision precision;
    // The most that any of its matrices has, and the most pivots or reflectors.
    Index rows;
    Index cols;
    Index order;
    std::vector<Index> own_sizes;
  };

  Resident::ScratchSizes products;
  Index reflector_width;
  std::vector<Index> buffer_sizes;

  // Empty if it does not fit.
  static std::optional<LapackPlan> make(const Needs& needs, const LapackKernels& kernels,
                                        const MemoryLimits& limits, Index compute_units);
};

}  // namespace blastoff
