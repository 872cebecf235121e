#include "routines/vectors/vector_job.h"

#include "gpu_kernels/vector/vector_kernels.h"
#include "policy/cost_model.h"
#include "routines/executor.h"
#include "routines/thin_run.h"
#include "steps/step_plan.h"

namespace blastoff::vectors {
namespace {

// A strided vector is one row of a matrix. With a negative increment BLAS starts from the far end.
void set_vector(VectorArray& array, VectorLayout& in_kernel, const HostMatrix& start, Index size, Index increment) {
  const Index stride = std::abs(increment);
  const Index stored = stride == 0 ? 1 : size;
  array.memory = stride > 1 ? HostMatrix{start.origin, start.precision, 1, size, stride}
                            : HostMatrix{start.origin, start.precision, stored, 1, stored};
  array.read = true;
  in_kernel = increment < 0 ? VectorLayout{size - 1, -1} : VectorLayout{0, std::min<Index>(increment, 1)};
}

Demand demand_of_task(const VectorTask& task) {
  constexpr double kMostOutputBytes = 192 << 20;  // This keeps the host memory that a call needs within bounds.
  Workload load{.family = Family::below_level_3,
                .precision = task.precision,
                .rows = extent(task.a.memory.rows),
                .cols = extent(task.a.memory.cols),
                .square_on_right = task.arguments.a.transposed != 0,
                .real_work = in_reals(task.work, task.precision)};
  for (const VectorArray* array : {&task.a, &task.x, &task.y}) {
    if (array->read) load.a_bytes += stored_bytes(array->memory);
    if (array->written) load.c_bytes += stored_bytes(array->memory);
  }
  Demand demand{task.work, nullptr, load};
  if (task.work == 0) return demand;
  if ((task.x.written && task.arguments.x.step == 0) ||
      (task.y.written && task.arguments.y.step == 0 && task.kernel == VectorKernel::map))
    demand.cpu_only = "an output's increment is zero";
  if (task.thin) mark_thin(demand, *task.thin);
  if (load.c_bytes > kMostOutputBytes) demand.cpu_only = "the output is over the limit for this level";
  return demand;
}

// Outputs are also inputs here, so they are collected in host memory and given to the user only once all have
// arrived.
class VectorRun final : public Pipeline {
 public:
  VectorRun(const Conditions& conditions, VectorKernels& kernels, const VectorTask& task)
      : Pipeline(conditions), kernels_(kernels), task_(task) {
    // Transfers move matrices, so a reduction's partial results pass as a column of doubles.
    const Index doubles = kernels.partials_of(task) * Index{sizeof(VectorKernels::Partial) / sizeof(double)};
    const std::array<VectorArray, 4> given{
        task.a, task.x, task.y, {{nullptr, Precision::d, doubles, 1, doubles}, false, doubles > 0}};
    for (std::size_t i = 0; i < given.size(); ++i) {
      arrays_[i].operand = {given[i].memory, !given[i].read     ? Access::write
                                             : given[i].written ? Access::update
                                                                : Access::read};
      arrays_[i].is_output = given[i].written;
      arrays_[i].operand.plan(memory_);
    }
  }

  bool fits() const { return memory_.fits(limits_); }

  void start() override {
    allocate(memory_);
    std::vector<DeviceAddress> buffers;
    for (Array& array : arrays_) {
      buffers.push_back(device_.operands.acquire(array.operand).origin);
      if (array.is_output)
        array.collected =
            std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(array.operand.host.bytes()));
    }
    device_.operands.on_arrival([=, this](const cl::Event& uploaded) {
      kernels_.run(compute_stream(0, uploaded), task_, buffers);
      for (const Array& array : arrays_) {
        if (array.is_output) device_.downloader.push(Download::copying(array.operand.device, array.result()));
      }
    });
  }

  Returned conclude() override {
    const Array& partials = arrays_.back();
    for (const Array& array : arrays_) {
      if (array.is_output && &array != &partials) merge(1, array.result(), 0, array.operand.host);
    }
    if (!partials.is_output) return {};
    const auto* first = reinterpret_cast<const VectorKernels::Partial*>(partials.collected.get());
    return kernels_.combine(task_, {first, static_cast<std::size_t>(kernels_.partials_of(task_))});
  }

  bool settle(Index /*chunks_written*/) noexcept override { return false; }

 private:
  struct Array {
    Operand operand;
    bool is_output = false;
    std::unique_ptr<std::byte[]> collected;

    HostMatrix result() const { return operand.host.copy_at(collected.get()); }
  };

  VectorKernels& kernels_;
  const VectorTask& task_;
  std::array<Array, 4> arrays_;  // A, x, y and the partial results.
  MemoryPlan memory_;
};

class VectorJob final : public Job {
 public:
  explicit VectorJob(const VectorTask& task) : Job(demand_of_task(task)), task_(task) {}

  void build_kernels(KernelLibrary& kernels) override {
    if (task_.thin) return build_thin_kernels(kernels, task_.precision);
    required(kernels.get<VectorKernels>(task_.precision));
  }

  bool advance(Executor& executor) override {
    const ThinResult thin = task_.thin ? run_thin(executor, *task_.thin) : ThinResult::does_not_fit;
    if (thin != ThinResult::does_not_fit) return thin == ThinResult::stopped;
    if (task_.needs_double_sums && !executor.conditions().device.info.ieee_double) throw Declined(kNoDouble);
    VectorRun run(executor.conditions(), required(executor.kernels().get<VectorKernels>(task_.precision)), task_);
    if (!run.fits()) {
      executor.stop_for_room(Stop::declined, kDoesNotFit);
      return false;
    }
    executor.note_kernel("vector");
    return !executor.stream(run);
  }

 private:
  VectorTask task_;
};

}  // namespace

void set_x(VectorTask& task, const Call& call, Index size) {
  set_vector(task.x, task.arguments.x, {call.address(x), task.precision}, size, call[incx]);
}

void set_y(VectorTask& task, const Call& call, Index size) {
  set_vector(task.y, task.arguments.y, {call.address(y), task.precision}, size, call[incy]);
}

std::unique_ptr<Job> job_of(const VectorTask& task) { return std::make_unique<VectorJob>(task); }

}  // namespace blastoff::vectors
