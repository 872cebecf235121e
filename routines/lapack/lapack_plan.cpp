#include "routines/lapack/lapack_plan.h"

namespace blastoff {
namespace {

// Products reach full speed at these depths. They are halved if memory is short.
constexpr Index kMostDepth = 2048;
constexpr Index kReflectorWidth = 512;
constexpr Index kLeastDepth = 16;

}  // namespace

std::optional<LapackPlan> LapackPlan::make(const Needs& needs, const LapackKernels& kernels,
                                           const MemoryLimits& limits, Index compute_units) {
  const auto& [precision, rows, cols, order, own_sizes] = needs;
  const Packing& packing = kernels.gemm->packing();
  const Index extent = std::max(rows, cols);
  for (Index depth = kMostDepth; depth >= kLeastDepth; depth /= 2) {
    const Index width = std::min({order, kReflectorWidth, depth});
    const Index packed_depth = std::min(depth, round_up(order, packing.tile));
    const auto products = Resident::scratch_sizes(packing, precision, extent, extent, packed_depth, compute_units);
    const auto reflectors = kernels.qr != nullptr ? Reflectors::scratch_sizes(precision, rows, cols, width)
                                                  : Reflectors::ScratchSizes{};
    std::vector<Index> sizes(products.begin(), products.end());
    sizes.insert(sizes.end(), reflectors.begin(), reflectors.end());
    sizes.insert(sizes.end(), own_sizes.begin(), own_sizes.end());
    if (limits.allow(sizes)) return LapackPlan{products, width, sizes};
  }
  return {};
}

}  // namespace blastoff
