#pragma once

#include "core/factorization.h"
#include "gpu_kernels/panel/qr_kernels.h"
#include "steps/device_blas.h"

namespace blastoff {

// Householder reflectors on the device, in LAPACK's layout: reflector j is below the diagonal of column j.
//
// A block of them is I - V inverse(S) V^H, where S is the upper triangle of V^H V with 1 / tau on its diagonal. So
// applying it takes three products and a solve, and nothing that goes reflector by reflector.
class Reflectors {
 public:
  // V, S, and V^H times the matrix that is reflected.
  using ScratchSizes = std::array<Index, 3>;
  // For blocks of `width` reflectors of `length`, and up to `cols` columns to apply them to.
  static ScratchSizes scratch_sizes(Precision precision, Index length, Index cols, Index width);

  // `a` is column-major. If it is conjugated, so is Q. `scratch` is a buffer for each size.
  Reflectors(Resident& resident, QrKernels& kernels, const DeviceMatrix& a, const DeviceMatrix& tau, Index width,
             const DeviceAddress* scratch)
      : resident_(resident),
        kernels_(kernels),
        a_(a),
        tau_(tau),
        width_(width),
        v_(scratch[0]),
        s_(scratch[1]),
        projection_(scratch[2]) {}

  // Factors a panel of A.
  void make(Range cols) { kernels_.factor_panel(resident_.next(), a_, cols, tau_.origin, s_); }
  // C = Q C or Q^H C, where Q is the product of those reflectors.
  void apply(Range which, bool adjoint, const DeviceMatrix& c);
  // Overwrites A with the first columns of Q.
  void form_q();

 private:
  std::vector<Range> blocks_of(Range which, bool backwards) const;
  void prepare(Range block);
  void apply_prepared(Range block, bool adjoint, const DeviceMatrix& c);
  DeviceMatrix gapless(DeviceAddress address, Index rows, Index cols) const {
    return {address, a_.precision, rows, cols, rows};
  }

  Resident& resident_;
  QrKernels& kernels_;
  DeviceMatrix a_;
  DeviceMatrix tau_;
  Index width_;
  DeviceAddress v_;
  DeviceAddress s_;
  DeviceAddress projection_;
};

}  // namespace blastoff
