#pragma once

#include "routines/lapack/lapack_plan.h"
#include "routines/pipeline.h"
#include "routines/spectral/ordering.h"
#include "steps/divide_and_conquer/tree_products.h"
#include "steps/reduction.h"

namespace blastoff {

// An eigenproblem or an SVD from host memory to host memory.
//
//   A --scale, order--> [QR if it is not square] --reduce--> two diagonals --host--> values, merges
//   vectors <-- A's order <-- [Q of the QR] <-- reflectors of the reduction <-- products of the merges <--+
class SpectrumRun final : public Pipeline {
 public:
  static LapackPlan::Needs needs(const Spectrum& task, const LapackKernels& kernels);

  // `largest` is the size of A's largest element, which is finite.
  SpectrumRun(const Conditions& conditions, const LapackKernels& kernels, const Spectrum& task, LapackPlan plan,
              double largest, Ordering ordering);

  void start() override;
  Returned conclude() override;
  // Every vector needs all of A, so the CPU cannot take over midway. A is put back, and it starts again.
  std::optional<Remainder> remaining_after(Index chunks_written) noexcept override;

 private:
  bool is_tall() const { return task_.a.rows > task_.a.cols; }
  DeviceMatrix gapless(std::size_t buffer, Index rows, Index cols) const;
  Reflectors reflectors(const DeviceMatrix& stored, const DeviceMatrix& tau);
  Reflectors reflectors_of_qr();

  DeviceAddress upload(const Permutation& permutation, std::size_t buffer);
  void reduce();
  void save_a();
  TwoDiagonals download_diagonals();
  void choose_values(const TwoDiagonals& matrix);
  DeviceMatrix vectors_of_core(Side side, const HostMatrix& wanted, std::size_t buffer);
  void transform(const Reduction::Transformation& by, const DeviceMatrix& vectors);
  void download(DeviceMatrix vectors, DeviceAddress row_order, std::size_t spare, const HostMatrix& to);

  LapackKernels kernels_;
  Spectrum task_;
  LapackPlan plan_;
  Ordering ordering_;
  int exponent_;  // A is divided by 2 to this power.
  std::vector<DeviceAddress> buffers_;
  ReductionKernels::Gather restored_;  // From the order of A on the device to the caller's.
  std::optional<Resident> resident_;
  std::optional<Reduction> reduction_;
  std::vector<Scalar> diagonals_;
  std::optional<MergeTree> tree_;
  std::optional<TreeProducts> products_;
  std::vector<double> values_;
  Range chosen_;
  std::optional<HostMatrix> saved_a_;
  std::unique_ptr<std::byte[]> own_workspace_;  // For that, if the caller's is too small.
};

}  // namespace blastoff
