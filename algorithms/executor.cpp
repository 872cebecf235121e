#include "algorithms/executor.h"

#include "algorithms/lapack/lapack_input.h"
#include "algorithms/lapack/lapack_run.h"
#include "algorithms/spectrum/spectrum_run.h"
#include "algorithms/streamed_batches.h"
#include "algorithms/streamed_solve.h"
#include "algorithms/streamed_update.h"
#include "algorithms/vector_run.h"
#include "core/decompose.h"
#include "policy/cost_model.h"

namespace blastoff {
namespace {

constexpr const char* kNoKernel = "no kernel works on the device";

bool has_part_of_a_structure(const Update& update) {
  const auto is_part = [](const HostMatrix& matrix) {
    return matrix.is_structured() && !matrix.is_diagonal_block();
  };
  return is_part(update.a) || is_part(update.b) || is_part(update.c);
}

// Each `take` either runs its task, replaces it by smaller ones, or stops and puts back what is left of it.
class Executor {
 public:
  Executor(Device& device, KernelLibrary& kernels)
      : device_(device), kernels_(kernels), conditions_{device, device.limits, kernels.settings().verify} {}

  Execution run(const Task& whole) {
    to_do_.push_back(whole);
    while (!to_do_.empty() && result_.stopped_because == nullptr) {
      const Task task = std::move(to_do_.back());
      to_do_.pop_back();
      try {
        std::visit([this](const auto& part) { take(part); }, task);
      } catch (const cl::Error& error) {  // While its kernels were being built.
        give_up(error, {task});
      } catch (const std::bad_alloc&) {  // Earlier pieces may have been written.
        stop(kNoHostMemory, {task});
      }
    }
    result_.remaining.insert(result_.remaining.end(), to_do_.rbegin(), to_do_.rend());
    return std::move(result_);
  }

 private:
  void take(const Update& update) {
    if (has_part_of_a_structure(update) || (update.second && !update.c.is_structured()))
      return take_in_parts(update);
    const bool triangular = update.is_triangular();
    GemmKernels* gemm = gemm_for(update.precision());
    TriangleKernel* triangles = triangular ? kernels_.get<TriangleKernel>(update.precision()) : nullptr;
    if (gemm == nullptr || (triangular && triangles == nullptr)) return stop(kNoKernel, {update});

    if (const auto plan = UpdatePlan::make(update, gemm->packing(), conditions_.limits)) {
      return stream(StreamedUpdate(conditions_, *gemm, triangles, update, *plan), update,
                    {update.precision(), true, triangular});
    }
    const Index order = update.c.is_structured() ? update.c.rows : update.depth();
    if (update.is_general() || order <= kLeastOrder) return stop_for_room(kNoRoom, update);
    take_in_parts(update);
  }

  void take(const Solve& solve) {
    GemmKernels* gemm = gemm_for(solve.b.precision);
    TriangleKernel* triangles = kernels_.get<TriangleKernel>(solve.b.precision);
    if (gemm == nullptr || triangles == nullptr) return stop(kNoKernel, {solve});
    if (const auto width = StreamedSolve::plan(solve, gemm->packing(), conditions_.limits)) {
      return stream(StreamedSolve(conditions_, *gemm, *triangles, solve, *width), solve,
                    {solve.b.precision, solve.order() > triangles->solve_order(), true});
    }
    if (solve.order() <= kLeastOrder) return stop_for_room(kNoRoom, solve);
    take_in_parts(solve);
  }

  // The products of a batch are independent, so they may be reordered.
  void take(const Batches& batches) {
    const Precision precision = batches.front().pattern.precision();
    GemmKernels* gemm = gemm_for(precision);
    if (gemm == nullptr) return stop(kNoKernel, {batches});
    Batches bundled;
    for (const Batch& batch : batches) {
      if (StreamedBatches::takes(batch, gemm->packing(), conditions_.limits)) {
        bundled.push_back(batch);
      } else if (!batch.pattern.has_product()) {
        result_.remaining.emplace_back(Batches{batch});
      } else {
        Batch rest = batch;
        rest.products = Range::between(batch.products.begin + 1, batch.products.end());
        if (rest.products.size > 0) to_do_.emplace_back(Batches{rest});
        to_do_.emplace_back(batch.at(batch.products.begin));
      }
    }
    if (!bundled.empty()) stream(StreamedBatches(conditions_, *gemm, bundled), bundled, {precision, true});
  }

  void take(const VectorJob& job) {
    if (job.needs_double_sums && !device_.info.ieee_double) return stop("the device has no FP64", {job});
    VectorKernels* kernels = kernels_.get<VectorKernels>(job.precision);
    if (kernels == nullptr) return stop(kNoKernel, {job});
    if (!conditions_.limits.allow(VectorRun::buffer_sizes(job, *kernels))) return stop_for_room(kDoesNotFit, job);
    result_.kernel = "vector";
    stream(VectorRun(conditions_, *kernels, job), job, {});
  }

  void take(const Factorization& task) {
    if (task.done.any()) return stop_for_room(kDoesNotFit, task);  // Only lack of memory brings one back.
    with_plan<LapackRun>(task, [&](const LapackKernels& kernels, const LapackPlan& plan) {
      if (const char* objection = objection_to_input(task, device_.pool)) return stop(objection, {task});
      stream(LapackRun(conditions_, kernels, task, plan), task, {});
    });
  }

  void take(const Spectrum& task) {
    with_plan<SpectrumRun>(task, [&](const LapackKernels& kernels, const LapackPlan& plan) {
      const ColumnSizes sizes = column_sizes(task.a, device_.pool);
      if (const char* objection = objection_to_input(task, sizes, kernels_.settings().mode))
        return stop(objection, {task});
      stream(SpectrumRun(conditions_, kernels, task, plan, sizes.largest), task, {});
    });
  }

  template <class Run, class LapackTask, class Continuation>
  void with_plan(const LapackTask& task, Continuation go_on) {
    const auto kernels = LapackKernels::find(kernels_, task.operation, task.precision());
    if (!kernels) return stop(kNoKernel, {task});
    const auto plan =
        LapackPlan::make(Run::needs(task, *kernels), *kernels, conditions_.limits, device_.info.compute_units);
    if (!plan) return stop_for_room(kDoesNotFit, task);
    result_.kernel = kernels->gemm->variant().name;
    go_on(*kernels, *plan);
  }

  template <class Whole>
  void take_in_parts(const Whole& whole) {
    std::vector<Task> parts;
    decompose(whole, [&](const auto& part) { parts.emplace_back(part); });
    put_back(parts);
  }

  void stream(Pipeline&& pipeline, const Task& task, const KernelsUsed& used) {
    const Index chunks_before = device_.downloader.chunks_written();
    try {
      device_.uploader.begin();
      pipeline.start();
      device_.uploader.send_all();
      device_.downloader.finish();
      result_.returned = pipeline.conclude();
      result_.wrote_output = true;
      result_.memory_bytes = std::max(result_.memory_bytes, device_.workspace.reserved_bytes());
    } catch (const std::exception&) {
      const std::exception_ptr earliest = device_.cancel();
      const auto remaining = pipeline.remaining_after(device_.downloader.chunks_written() - chunks_before);
      result_.wrote_output |= remaining.has_value();
      recover(earliest ? earliest : std::current_exception(), remaining.value_or(std::vector{task}), used);
    }
  }

  void recover(const std::exception_ptr& failure, const std::vector<Task>& left, const KernelsUsed& used) {
    try {
      std::rethrow_exception(failure);
    } catch (const WrongResult&) {
      kernels_.retire(used);
      stop(kFailedVerification, left);
    } catch (const BetterOnCpu& better) {
      stop(better.reason, left);
    } catch (const std::bad_alloc&) {
      stop(kNoHostMemory, left);
    } catch (const UncheckableResult&) {
      stop("NaN, infinity or overflow prevents verification", left);
    } catch (const std::exception& error) {
      if (!may_be_out_of_memory(error)) return give_up(error, left);
      // Only for this call: the memory may be back for the next, and with it the usual tiles and rounding.
      conditions_.limits.total_bytes = device_.workspace.reserved_bytes() / 2;
      memory_error_ = dynamic_cast<const cl::Error&>(error);
      put_back(left);
    }
  }

  GemmKernels* gemm_for(Precision precision) {
    GemmKernels* kernels = kernels_.gemm(precision);
    if (kernels != nullptr) result_.kernel = kernels->variant().name;
    return kernels;
  }

  void put_back(const std::vector<Task>& tasks) { to_do_.insert(to_do_.end(), tasks.rbegin(), tasks.rend()); }

  void stop(const char* reason, const std::vector<Task>& left) {
    result_.stopped_because = reason;
    put_back(left);
  }

  void stop_for_room(const char* reason, const Task& left) {
    memory_error_ ? give_up(*memory_error_, {left}) : stop(reason, {left});
  }

  // A device that is merely full has not failed: other programs may give the memory back.
  void give_up(const std::exception& error, const std::vector<Task>& left) {
    if (is_out_of_memory(error)) return stop(kOutOfMemory, left);
    result_.error = describe(error);
    stop(kDeviceFailed, left);
  }

  // Halving a matrix of this order frees next to nothing, because its packed form is padded to whole tiles.
  static constexpr Index kLeastOrder = 32;

  Device& device_;
  KernelLibrary& kernels_;
  Conditions conditions_;
  std::optional<cl::Error> memory_error_;  // The last one that lowered the limits.
  std::vector<Task> to_do_;                // The next is last.
  Execution result_;
};

}  // namespace

Execution execute(Device& device, KernelLibrary& kernels, const Task& task) {
  return Executor(device, kernels).run(task);
}

}  // namespace blastoff
