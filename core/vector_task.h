// Everything below level 3, as one launch of a generic kernel on whole arrays.
#pragma once

#include <array>

#include "core/thin_task.h"
#include "core/vector_arguments.h"

namespace blastoff {

// gpu_kernels/vector/vectors.cl says what each does with its arguments.
enum class VectorKernel { map, reduce, multiply_vector, solve_vector, update_rank, copy_matrix, image_to_columns };

struct VectorArray {
  HostMatrix memory{};  // Column-major. The device's copy has no gaps.
  bool read = false;
  bool written = false;
};

struct VectorTask {
  VectorKernel kernel{};
  Precision precision{};
  VectorArray a{};
  VectorArray x{};
  VectorArray y{};
  VectorArguments arguments{};
  std::array<Scalar, 4> scalars{};
  double work = 0;  // Zero if there is nothing for a device to do.

  std::optional<ThinTask> thin{};  // The same work, if it is thin.

  // For reductions
  bool needs_double_sums = false;
  double initial_sum = 0;
  std::byte* complex_result = nullptr;
};

}  // namespace blastoff
