#pragma once

#include "routines/lapack/lapack_plan.h"
#include "routines/lapack/line_writer.h"
#include "routines/pipeline.h"
#include "steps/factorizers.h"

namespace blastoff {

// A factorization from host memory to host memory. Each matrix goes up once, when it is first needed, and comes
// back as its parts become final. In between the host only launches: it never waits for a result.
class LapackRun final : public Pipeline, private Traffic {
 public:
  static LapackPlan::Needs needs(const Factorization& task, const LapackKernels& kernels);

  LapackRun(const Conditions& conditions, const LapackKernels& kernels, const Factorization& task, LapackPlan plan);

  void start() override;
  Returned conclude() override;
  std::optional<Remainder> remaining_after(Index chunks_written) noexcept override;

 private:
  static constexpr Index kNone = std::numeric_limits<Index>::max();

  void need_columns(Index end) override;
  void finished_columns(Index end) override;
  void upload(const HostMatrix& from, const DeviceMatrix& to);
  void upload_a(const Block& part);
  void require_finite_columns(Index end) const;
  void upload_factors();
  void factor();
  void use_on_columns(Range cols);

  void download_pivots();
  void find_bad_pivot(const Block& chunk, const HostMatrix& staged);
  void write_a(const Block& block, const HostMatrix& staged) const;
  void write_b(const Block& block, const HostMatrix& staged) const;

  LapackKernels kernels_;
  Factorization task_;
  LapackPlan plan_;
  LineWriter writer_;
  LineWriter::Output output_a_;
  LineWriter::Output output_b_;
  std::vector<DeviceAddress> buffers_;
  DeviceMatrix a_;
  DeviceMatrix tau_;
  std::optional<Resident> resident_;
  std::optional<Reflectors> reflectors_;
  Index columns_sent_ = 0;
  Index columns_finished_ = 0;
  std::atomic<Index> bad_pivot_{kNone};         // The first that the downloads have shown.
  std::atomic<Index> first_non_finite_{kNone};  // No column of A before it has NaN or infinity.
};

}  // namespace blastoff
