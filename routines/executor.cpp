#include "routines/executor.h"

#include "core/slices.h"
#include "policy/cost_model.h"
#include "routines/lapack/lapack_input.h"
#include "routines/lapack/lapack_run.h"
#include "routines/level3/streamed_batches.h"
#include "routines/level3/streamed_solve.h"
#include "routines/level3/streamed_update.h"
#include "routines/spectral/spectrum_run.h"
#include "routines/vectors/vector_run.h"

namespace blastoff {
namespace {

constexpr const char* kNoKernel = "no kernel works on the device";

bool has_part_of_a_structure(const Update& update) {
  const auto is_part = [](const HostMatrix& matrix) {
    return matrix.is_structured() && !matrix.is_diagonal_block();
  };
  return is_part(update.a) || is_part(update.b) || is_part(update.c);
}

// Each `take` runs the first task of `to_do_`, replaces it by smaller ones, or stops. The list changes only in ways
// that cannot fail, so whatever is thrown, it holds exactly the work that is left.
class Executor {
 public:
  Executor(Device& device, KernelLibrary& kernels, const Task& task)
      : device_(device),
        kernels_(kernels),
        conditions_{device, device.limits, kernels.settings().verify},
        to_do_{{task}} {}

  Execution run() noexcept {
    while (!to_do_.empty() && result_.stopped_because == nullptr) {
      try {
        take_first();
      } catch (...) {  // Planning and recovery allocate.
        stop(kNoHostMemory);
      }
    }
    result_.remaining.splice(result_.remaining.end(), to_do_);
    return std::move(result_);
  }

 private:
  void take_first() try {
    const Remainder& first = to_do_.front();
    if (first.is_whole_task()) return std::visit([this](const auto& task) { take(task); }, first.task);
    Remainders parts;
    first.for_each_task([&](const auto& part) { parts.push_back({part}); });
    replace_first(parts);
  } catch (const cl::Error& error) {  // While its kernels were being built.
    give_up(error);
  }

  void take(const Update& update) {
    if (has_part_of_a_structure(update) || (update.second && !update.c.is_structured()))
      return take_in_parts(update);
    const bool triangular = update.is_triangular();
    GemmKernels* gemm = gemm_for(update.precision());
    TriangleKernel* triangles = triangular ? kernels_.get<TriangleKernel>(update.precision()) : nullptr;
    if (gemm == nullptr || (triangular && triangles == nullptr)) return stop(kNoKernel);

    if (const auto plan = UpdatePlan::make(update, gemm->packing(), conditions_.limits)) {
      return stream(StreamedUpdate(conditions_, *gemm, triangles, update, *plan),
                    {update.precision(), true, triangular});
    }
    const Index order = update.c.is_structured() ? update.c.rows : update.depth();
    if (update.is_general() || order <= kLeastOrder) return stop_for_room(kNoRoom);
    take_in_parts(update);
  }

  void take(const Solve& solve) {
    GemmKernels* gemm = gemm_for(solve.b.precision);
    TriangleKernel* triangles = kernels_.get<TriangleKernel>(solve.b.precision);
    if (gemm == nullptr || triangles == nullptr) return stop(kNoKernel);
    if (const auto width = StreamedSolve::plan(solve, gemm->packing(), conditions_.limits)) {
      return stream(StreamedSolve(conditions_, *gemm, *triangles, solve, *width),
                    {solve.b.precision, solve.order() > triangles->solve_order(), true});
    }
    if (solve.order() <= kLeastOrder) return stop_for_room(kNoRoom);
    take_in_parts(solve);
  }

  // The products of a batch are independent, so they may be reordered.
  void take(const Batches& batches) {
    const Precision precision = batches.front().pattern.precision();
    GemmKernels* gemm = gemm_for(precision);
    if (gemm == nullptr) return stop(kNoKernel);
    const auto can_bundle = [&](const Batch& batch) {
      return StreamedBatches::takes(batch, gemm->packing(), conditions_.limits);
    };
    if (std::ranges::all_of(batches, can_bundle))
      return stream(StreamedBatches(conditions_, *gemm, batches), {precision, true});

    Batches bundled;
    Remainders parts;
    Remainders for_cpu;
    for (const Batch& batch : batches) {
      if (can_bundle(batch)) {
        bundled.push_back(batch);
      } else if (!batch.pattern.has_product()) {
        for_cpu.push_back({Batches{batch}});
      } else {
        parts.push_back({batch.at(batch.products.begin)});
        Batch rest = batch;
        rest.products = Range::between(batch.products.begin + 1, batch.products.end());
        if (rest.products.size > 0) parts.push_back({Batches{rest}});
      }
    }
    if (!bundled.empty()) parts.push_front({std::move(bundled)});
    replace_first(parts);
    result_.remaining.splice(result_.remaining.end(), for_cpu);
  }

  void take(const VectorJob& job) {
    if (job.needs_double_sums && !device_.info.ieee_double) return stop("the device has no FP64");
    VectorKernels* kernels = kernels_.get<VectorKernels>(job.precision);
    if (kernels == nullptr) return stop(kNoKernel);
    if (!conditions_.limits.allow(VectorRun::buffer_sizes(job, *kernels))) return stop_for_room(kDoesNotFit);
    result_.kernel = "vector";
    stream(VectorRun(conditions_, *kernels, job), {});
  }

  void take(const Factorization& task) {
    if (task.done.any()) return stop_for_room(kDoesNotFit);  // Only lack of memory brings one back.
    with_plan<LapackRun>(task, [&](const LapackKernels& kernels, const LapackPlan& plan) {
      if (const char* objection = objection_to_input(task, device_.pool)) return stop(objection);
      stream(LapackRun(conditions_, kernels, task, plan), {});
    });
  }

  void take(const Spectrum& task) {
    with_plan<SpectrumRun>(task, [&](const LapackKernels& kernels, const LapackPlan& plan) {
      const LineSizes sizes = line_sizes(task.a, device_.pool);
      if (std::isinf(sizes.largest)) return stop(kNotFinite);
      Ordering ordering = ordering_for(task, sizes);
      if (kernels_.settings().mode != Route::gpu && is_too_badly_scaled(task, sizes, ordering.disorder))
        return stop("the rows or columns differ too much in size");
      stream(SpectrumRun(conditions_, kernels, task, plan, sizes.largest, std::move(ordering)), {});
    });
  }

  template <class Run, class LapackTask, class Continuation>
  void with_plan(const LapackTask& task, Continuation go_on) {
    const auto kernels = LapackKernels::find(kernels_, task.operation, task.precision());
    if (!kernels) return stop(kNoKernel);
    const auto plan = LapackPlan::make(Run::needs(task, *kernels), *kernels, conditions_.limits,
                                       tiles_to_fill(device_.info.compute_units));
    if (!plan) return stop_for_room(kDoesNotFit);
    result_.kernel = kernels->gemm->variant().name;
    go_on(*kernels, *plan);
  }

  template <class Whole>
  void take_in_parts(const Whole& whole) {
    Remainders parts;
    decompose(whole, [&](const auto& part) { parts.push_back({part}); });
    replace_first(parts);
  }

  void stream(Pipeline&& pipeline, const KernelsUsed& used) {
    const Index chunks_before = device_.downloader.chunks_written();
    try {
      device_.uploader.begin();
      pipeline.start();
      device_.uploader.send_all();
      device_.downloader.finish();
      result_.returned = pipeline.conclude();
      result_.wrote_output = true;
      result_.memory_bytes = std::max(result_.memory_bytes, device_.workspace.reserved_bytes());
      to_do_.pop_front();
    } catch (...) {
      const std::exception_ptr earliest = device_.cancel();
      if (auto rest = pipeline.remaining_after(device_.downloader.chunks_written() - chunks_before)) {
        result_.wrote_output = true;
        to_do_.front() = std::move(*rest);
      }
      recover(earliest ? earliest : std::current_exception(), used);
    }
  }

  void recover(const std::exception_ptr& failure, const KernelsUsed& used) {
    try {
      std::rethrow_exception(failure);
    } catch (const WrongResult&) {
      kernels_.retire(used);
      stop(kFailedVerification);
    } catch (const BetterOnCpu& better) {
      stop(better.reason);
    } catch (const std::bad_alloc&) {
      stop(kNoHostMemory);
    } catch (const UncheckableResult&) {
      stop("NaN, infinity or overflow prevents verification");
    } catch (const std::exception& error) {
      if (!may_be_out_of_memory(error)) return give_up(error);
      // Only for this call: the memory may be back for the next, and with it the usual tiles and rounding.
      conditions_.limits.total_bytes = device_.workspace.reserved_bytes() / 2;
      memory_error_ = dynamic_cast<const cl::Error&>(error);
    }
  }

  GemmKernels* gemm_for(Precision precision) {
    GemmKernels* kernels = kernels_.gemm(precision);
    if (kernels != nullptr) result_.kernel = kernels->variant().name;
    return kernels;
  }

  void replace_first(Remainders& parts) {
    to_do_.pop_front();
    to_do_.splice(to_do_.begin(), parts);
  }

  void stop(const char* reason) { result_.stopped_because = reason; }

  void stop_for_room(const char* reason) { memory_error_ ? give_up(*memory_error_) : stop(reason); }

  // A device that is merely full has not failed: other programs may give the memory back.
  void give_up(const std::exception& error) {
    if (is_out_of_memory(error)) return stop(kOutOfMemory);
    result_.error = describe(error);
    stop(kDeviceFailed);
  }

  // Halving a matrix of this order frees next to nothing, because its packed form is padded to whole tiles.
  static constexpr Index kLeastOrder = 32;

  Device& device_;
  KernelLibrary& kernels_;
  Conditions conditions_;
  std::optional<cl::Error> memory_error_;  // The last one that lowered the limits.
  Remainders to_do_;
  Execution result_;
};

}  // namespace

Execution execute(Device& device, KernelLibrary& kernels, const Task& task) {
  return Executor(device, kernels, task).run();
}

}  // namespace blastoff
