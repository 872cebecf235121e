#include "gpu_kernels/vector/vector_kernels.h"

#include <bit>
#include <cmath>

#include "embedded_text.h"

namespace blastoff {

VectorKernels::VectorKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : sums_in_double_(device.info.ieee_double) {
  ProgramText text = element_program(device.info, precision, {embedded::vector_arguments_h, embedded::vectors_cl});
  text.options += sums_in_double_ ? " -DSUM=double" : " -DSUM=float";
  const Program program(device, text, cache_dir);
  for (const char* name :
       {"map", "reduce", "multiply_vector", "solve_vector", "update_rank", "copy_matrix", "image_to_columns"})
    kernels_.push_back(program.kernel(name));
}

Index VectorKernels::groups_for(const VectorTask& task) const {
  // Work-items loop over the elements beyond this number, which is fixed so that sums are the same on every run.
  constexpr Index kMostWorkItems = 32768;
  if (task.kernel == VectorKernel::solve_vector) return 1;
  const bool by_element = task.kernel == VectorKernel::update_rank || task.kernel == VectorKernel::copy_matrix;
  return divide_up(std::min(kMostWorkItems, task.arguments.rows * (by_element ? task.arguments.cols : 1)),
                   threads());
}

cl::Event VectorKernels::run(const Stream& stream, const VectorTask& task,
                             const std::vector<DeviceAddress>& buffers) {
  Kernel& kernel = kernels_[static_cast<std::size_t>(task.kernel)];
  const auto launch_with = [&]<class Pair>(Pair) {
    const auto& [alpha, beta, gamma, delta] = task.scalars;
    return kernel.launch(stream, {groups_for(task)}, buffers[0].buffer, buffers[1].buffer, buffers[2].buffer,
                         task.arguments, Pair(alpha), Pair(beta), Pair(gamma), Pair(delta), buffers[3].buffer);
  };
  return is_double(task.precision) ? launch_with(std::complex<double>{}) : launch_with(std::complex<float>{});
}

long double VectorKernels::sum_in(const Partial& partial, int position) const {
  const cl_ulong bits = partial[position];
  return sums_in_double_ ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<cl_uint>(bits));
}

Returned VectorKernels::combine(const VectorTask& task, std::span<const Partial> partials) const {
  if (task.arguments.extreme != 0) {
    // The largest key wins, and among equal keys the least index.
    const auto rank = [&](const Partial& partial) { return std::pair(-sum_in(partial, 0), partial[3]); };
    return {.index = static_cast<Index>(std::ranges::min(partials, {}, rank)[3])};
  }
  std::array<long double, 3> sums{task.initial_sum};
  for (const Partial& partial : partials) {
    for (int i = 0; i < 3; ++i) sums[i] += sum_in(partial, i);
  }
  if (task.arguments.squares != 0) {
    // A long double has the range to undo the scaling.
    const auto unscaled = [](long double sum, Scalar factor) { return sum / factor.real() / factor.real(); };
    sums[0] = std::sqrt(unscaled(sums[0], task.scalars[2]) + sums[1] + unscaled(sums[2], task.scalars[3]));
  }
  const Scalar total(static_cast<double>(sums[0]), static_cast<double>(sums[1]));
  if (task.complex_result != nullptr) {
    with_element_type(task.precision,
                      [&]<class T>(T) { *reinterpret_cast<T*>(task.complex_result) = scalar_as<T>(total); });
  }
  return {.real = total.real()};
}

}  // namespace blastoff
