#pragma once

#include <functional>
#include <map>
#include <optional>

#include "gpu_kernels/gemm/gemm_kernels.h"
#include "gpu_kernels/panel/panel_kernels.h"
#include "gpu_kernels/panel/reduction_kernels.h"
#include "gpu_kernels/triangular/triangle_kernel.h"
#include "gpu_kernels/vector/vector_kernels.h"

namespace blastoff {

// The level-3 kernels that have a hand in a result.
struct KernelsUsed {
  Precision precision{};
  bool gemm = false;
  bool triangles = false;
};

// A device's kernels, each built when it is first needed. Null stands for kernels that the device cannot run. If it
// is the device that fails, and not the kernel, the cl::Error is thrown and a later request tries again.
class KernelLibrary {
 public:
  // `report` hears of programs that do not build or give wrong results.
  KernelLibrary(const Device& device, const Settings& settings, std::function<void(const std::string&)> report)
      : device_(device), settings_(settings), report_(std::move(report)) {}

  // The fastest variant that passes the known-answer check and has not been retired.
  GemmKernels* gemm(Precision precision);
  // Any of the other kinds, which have no variants.
  template <class Kernels>
  Kernels* get(Precision precision);

  // After a wrong result. Pointers to those kernels become invalid.
  void retire(const KernelsUsed& used);

  const Settings& settings() const { return settings_; }

 private:
  // The choice among some candidates, which are tried in order.
  template <class Kernels>
  struct Choice {
    std::optional<Kernels> kernels;
    std::size_t next_candidate = 0;
    int device_faults = 0;
  };
  template <class Kernels>
  using ByPrecision = std::map<Precision, Choice<Kernels>>;

  template <class Kernels, class Build>
  Kernels* choose(Choice<Kernels>& choice, const std::vector<std::string>& candidates, Build build);
  std::string refusal(const std::string& name, const std::string& problem) const;

  const Device& device_;
  const Settings& settings_;
  std::function<void(const std::string&)> report_;
  ByPrecision<GemmKernels> gemm_;
  std::tuple<ByPrecision<TriangleKernel>, ByPrecision<VectorKernels>, ByPrecision<LuKernels>,
             ByPrecision<CholeskyKernel>, ByPrecision<QrKernels>, ByPrecision<ReductionKernels>>
      others_;
};

}  // namespace blastoff
