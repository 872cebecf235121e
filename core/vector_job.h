// Everything below level 3, as one launch of a generic kernel on whole arrays.
#pragma once

#include "core/operands.h"
#include "core/vector_arguments.h"

namespace blastoff {

// gpu_kernels/vector/vectors.cl says what each does with its arguments.
enum class VectorKernel { map, reduce, multiply_vector, solve_vector, update_rank, copy_matrix, image_to_columns };

struct VectorArray {
  HostMatrix memory{};  // Column-major. The device's copy has no gaps.
  bool read = false;
  bool written = false;
};

struct VectorJob {
  VectorKernel kernel{};
  Precision precision{};
  VectorArray a{};
  VectorArray x{};
  VectorArray y{};
  VectorArguments arguments{};
  std::array<Scalar, 4> scalars{};
  double work = 0;  // Zero if there is nothing for a device to do.

  // For reductions
  bool needs_double_sums = false;
  double initial_sum = 0;
  std::byte* complex_result = nullptr;

  void set_x(const Call& call, Index size) {
    set_vector(x, arguments.x, call.address(Parameter::x), size, call[Parameter::incx]);
  }
  void set_y(const Call& call, Index size) {
    set_vector(y, arguments.y, call.address(Parameter::y), size, call[Parameter::incy]);
  }

 private:
  // A strided vector is one row of a matrix. With a negative increment BLAS starts from the far end.
  void set_vector(VectorArray& array, VectorLayout& layout, std::byte* origin, Index size, Index increment) const {
    const Index stride = std::abs(increment);
    const Index stored = stride == 0 ? 1 : size;
    array.memory = stride > 1 ? HostMatrix{origin, precision, 1, size, stride}
                              : HostMatrix{origin, precision, stored, 1, stored};
    array.read = true;
    layout = increment < 0 ? VectorLayout{size - 1, -1} : VectorLayout{0, std::min<Index>(increment, 1)};
  }
};

VectorJob level1_job(const Call& call);
VectorJob level2_job(Operands& operands);
// omatcopy and im2col
VectorJob copy_job(Operands& operands);

}  // namespace blastoff
