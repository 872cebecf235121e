#pragma once

#include "core/thin_task.h"
#include "routines/job.h"
#include "routines/level3/remainder.h"

namespace blastoff {

// Its list of work changes only in ways that cannot fail, so whatever is thrown, the list holds exactly what is
// left.
class Level3Job final : public Job {
 public:
  Level3Job(Level3Task task, double work);

  void build_kernels(KernelLibrary& kernels) override;
  bool advance(Executor& executor) override;
  void finish_on_cpu(const CpuTarget& cpu) override;
  std::vector<JobPart> split(const std::vector<double>& weights) override;

 private:
  const Level3Task& whole() const { return std::get<Level3Task>(demand_.load); }

  std::optional<ThinTask> thin_form(bool verifies) const;  // Only the streamed pipelines can verify.

  // Each runs the first task of the list, replaces it by smaller tasks, or stops.
  void take(Executor& executor, const Update& update);
  void take(Executor& executor, const Solve& solve);
  void take(Executor& executor, const Batches& batches);
  template <class Whole>
  void take_in_parts(const Whole& task);
  void replace_first(Remainders& parts);

  // A call that is only priced makes no list.
  bool is_untouched_ = true;
  Remainders to_do_;
  Remainders for_cpu_;  // Batches without products, whose outputs are only scaled.
  std::list<Level3Job> parts_;
};

}  // namespace blastoff
