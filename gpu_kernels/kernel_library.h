#pragma once

#include <functional>
#include <map>
#include <optional>

#include "gpu_kernels/gemm_kernels.h"
#include "gpu_kernels/triangle_kernel.h"
#include "gpu_kernels/vector_kernels.h"

namespace blastoff {

// A device's kernels, each built when it is first needed. Null stands for kernels that the device cannot run.
class KernelLibrary {
 public:
  // `report` hears of programs that do not build or give wrong results.
  KernelLibrary(const Device& device, const Settings& settings, std::function<void(const std::string&)> report)
      : device_(device), settings_(settings), report_(std::move(report)) {}

  // The fastest variant that passes the known-answer check.
  GemmKernels* gemm(Precision precision);
  TriangleKernel* triangles(Precision precision);
  VectorKernels* vectors(Precision precision);

 private:
  template <class Kernels>
  using ByPrecision = std::map<Precision, std::optional<Kernels>>;

  template <class Kernels>
  Kernels* element_kernels(ByPrecision<Kernels>& known, Precision precision, const char* name);
  void report(const std::string& name, const std::exception& error) const;

  const Device& device_;
  const Settings& settings_;
  std::function<void(const std::string&)> report_;
  ByPrecision<GemmKernels> gemm_;
  ByPrecision<TriangleKernel> triangles_;
  ByPrecision<VectorKernels> vectors_;
};

}  // namespace blastoff
