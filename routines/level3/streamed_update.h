#pragma once

#include "gpu_kernels/gemm/gemm_kernels.h"
#include "gpu_kernels/triangular/triangle_kernel.h"
#include "routines/level3/remainder.h"
#include "routines/level3/update_plan.h"
#include "routines/level3/verify/product_check.h"
#include "routines/pipeline.h"

namespace blastoff {

// Runs an update as its plan says, with uploads, kernels and downloads overlapped.
class StreamedUpdate final : public Pipeline {
 public:
  // `triangles` is needed only for a triangular product.
  StreamedUpdate(const Conditions& conditions, GemmKernels& kernels, TriangleKernel* triangles,
                 const UpdatePlan& plan, Remainder& remainder);

  void start() override;
  bool settle(Index chunks_written) noexcept override;

 private:
  // One slab of one block, on the device.
  struct Pass {
    Operand a;
    Operand b;
    DeviceMatrix c;
    DeviceAddress packed_a;
    DeviceAddress packed_b;
    bool first_slab;
    bool last_slab;
    Block block;
  };

  void list_chunks();
  Index wanted_slice_bytes() const;
  void start_pass(const Pass& pass, const std::vector<Step>& steps);
  void acquire_rows(const Operand& operand, Range panel, Scalar factor);
  cl::Event compute(const Pass& pass, const Step& step, bool is_last, const Stream& stream);
  void wait_for_earlier_packs(const Stream& stream);
  Download download_of(const Pass& pass, const Block& tile);
  std::vector<Block> chunks_of(const Block& tile) const;

  Remainder& remainder_;  // The whole task, and after a failure what is left of it.
  GemmKernels& kernels_;
  TriangleKernel* triangles_;
  Update update_;
  UpdatePlan plan_;
  // Alpha is applied to the result, unless two terms need it and its conjugate: then A is scaled on its way up.
  Scalar input_factor_;
  Scalar output_factor_;
  DeviceAddress slice_sums_;
  Index slice_bytes_ = 0;
  std::vector<cl::Event> packs_;  // These launches may not be over yet.
  std::optional<ProductCheck> check_;
  BlockLists chunks_;  // Recovery needs the chunks of every download.
};

}  // namespace blastoff
