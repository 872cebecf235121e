#include "algorithms/lapack_plan.h"

namespace blastoff {
namespace {

// Products reach full speed at these depths. They are halved if memory is short.
constexpr Index kMostDepth = 2048;
constexpr Index kReflectorWidth = 512;
constexpr Index kLeastDepth = 16;

}  // namespace

std::optional<LapackKernels> LapackKernels::find(KernelLibrary& library, Method method, Precision precision) {
  LapackKernels kernels;
  const auto has = [&]<class Kernels>(Kernels*& found) {
    return (found = library.get<Kernels>(precision)) != nullptr;
  };
  kernels.gemm = library.gemm(precision);
  if (kernels.gemm == nullptr || !has(kernels.triangles)) return {};
  if (method.factors == Factors::lu && method.use != Use::invert && !has(kernels.lu)) return {};
  if (method.factors == Factors::cholesky && method.factorizes && !has(kernels.cholesky)) return {};
  if (method.factors == Factors::qr && !has(kernels.qr)) return {};
  return kernels;
}

std::optional<LapackPlan> LapackPlan::make(const Factorization& task, const LapackKernels& kernels,
                                           const MemoryLimits& limits, Index compute_units) {
  const Precision precision = task.precision();
  const Packing& packing = kernels.gemm->packing();
  const Index mail_bytes = task.factorizes && kernels.lu != nullptr ? kernels.lu->mail_bytes() : 0;
  const Index cols = std::max(task.a.cols, task.b.cols);
  const Index extent = std::max(task.a.rows, cols);
  for (Index depth = kMostDepth; depth >= kLeastDepth; depth /= 2) {
    const Index width = std::min({task.order, kReflectorWidth, depth});
    const Index packed_depth = std::min(depth, round_up(task.order, packing.tile));
    const auto products = Resident::scratch_sizes(packing, precision, extent, extent, packed_depth, compute_units);
    std::vector<Index> sizes{task.a.bytes(), task.b.bytes(), task.tau.bytes(),
                             task.use == Use::invert ? task.a.bytes() : mail_bytes};
    sizes.insert(sizes.end(), products.begin(), products.end());
    if (task.factors == Factors::qr) {
      const auto reflectors = Reflectors::scratch_sizes(precision, task.a.rows, cols, width);
      sizes.insert(sizes.end(), reflectors.begin(), reflectors.end());
    }
    if (limits.allow(sizes)) return LapackPlan{products, width, sizes};
  }
  return {};
}

}  // namespace blastoff
