#pragma once

#include "core/declined.h"
#include "gpu_kernels/kernel_library.h"
#include "steps/device_blas.h"

namespace blastoff {

template <class Kernels>
Kernels& required(Kernels* kernels) {
  if (kernels == nullptr) throw Declined("no kernel works on the device");
  return *kernels;
}

// Where steps declare their kernels and buffers before they run. The cost model gets a call's memory from the same
// declarations, through a plan that has no kernels.
struct StepPlan {
  Precision precision;
  DeviceBlas& blas;
  KernelLibrary* library;  // Null if nothing will run.
  // Both are lowered if memory is short.
  Index most_depth;  // This limits a product's depth in one pass, and a block of reflectors.
  Index busy_tiles;  // The slices of a product may fill this many tiles.
  MemoryPlan memory{};

  // Builds them. Null without a library.
  template <class Kernels>
  Kernels* kernels() const {
    return library != nullptr ? &required(library->get<Kernels>(precision)) : nullptr;
  }
  // For products whose sides are at most `extent`, and whose depth is seldom more than `order`.
  void add_products(Index extent, Index order) {
    constexpr Packing kUsualPacking{.tile = 128, .step = 16, .real_bytes = 8};
    const Packing& packing = library != nullptr ? required(library->gemm(precision)).packing() : kUsualPacking;
    kernels<TriangleKernel>();
    blas.plan(memory, packing, precision, extent, extent, std::min(most_depth, round_up(order, packing.tile)),
              busy_tiles);
  }
  // For steps in another precision, which have a DeviceBlas of their own.
  void in_precision(Precision other, DeviceBlas& its_blas, const std::function<void(StepPlan&)>& declare) {
    StepPlan part{other, its_blas, library, most_depth, busy_tiles, std::move(memory)};
    declare(part);
    memory = std::move(part.memory);
  }
  void add(DeviceMatrix& matrix, Index rows, Index cols) { memory.add(matrix, precision, rows, cols); }
};

}  // namespace blastoff
