#include "routines/lapack/driver.h"

#include "core/slices.h"
#include "policy/cost_model.h"
#include "routines/executor.h"
#include "routines/thin_run.h"

namespace blastoff {
namespace {

// The panel kernels count rows in 32 bits.
constexpr Index kMostExtent = Index{1} << 30;
// Products reach full speed at the greater depth. It is halved while memory is short.
constexpr Index kMostDepth = 2048;
constexpr Index kLeastDepth = 16;

MemoryPlan plan_of(Driver& driver, Precision precision, DeviceBlas& blas, KernelLibrary* kernels, Index depth,
                   Index compute_units = 1) {
  StepPlan plan{precision, blas, kernels, depth, tiles_to_fill(compute_units) * depth / kMostDepth};
  driver.plan(plan);
  return std::move(plan.memory);
}

Demand demand_of_driver(Driver& driver) {
  constexpr double kBeyondAnyDevice = 0x1p50;  // The sizes of buffers for more than this could overflow.
  Workload load = driver.workload();
  load.lapack.device_bytes = load.a_bytes + load.b_bytes + load.c_bytes;
  if (load.real_work > 0 && load.lapack.device_bytes < kBeyondAnyDevice) {
    DeviceBlas blas;
    load.lapack.device_bytes =
        static_cast<double>(plan_of(driver, load.precision, blas, nullptr, kLeastDepth).total_bytes());
  }
  Demand demand{load.real_work / in_reals(1, load.precision), driver.cpu_only(), load};
  if (const Operand* input = driver.keepable_input()) demand.inputs = {input->host};
  if (const std::optional<ThinTask> thin = driver.thin_form()) mark_thin(demand, *thin);
  return demand;
}

class DriverPipeline final : public Pipeline {
 public:
  DriverPipeline(const Conditions& conditions, KernelLibrary& kernels, Driver& driver, const Call& call,
                 bool& is_partly_written)
      : Pipeline(conditions),
        driver_(driver),
        call_(call),
        is_partly_written_(is_partly_written),
        run_{device_, kernels} {}

  // False if the call does not fit.
  bool plan() {
    for (Index depth = kMostDepth; depth >= kLeastDepth; depth /= 2) {
      memory_ = plan_of(driver_, call_.precision(), run_.blas, &run_.kernels, depth, device_.info.compute_units);
      if (memory_.fits(limits_)) return true;
    }
    return false;
  }

  void start() override {
    if (Operand* input = driver_.keepable_input()) use_kept(*input, memory_);
    allocate(memory_);
    run_.start(run_.blas, call_.precision());
    driver_.run(run_);
  }

  Returned conclude() override {
    const Index info = driver_.conclude(device_.pool);
    if (call_.has(parameter::info)) call_.integers(parameter::info).set(0, info);  // LINPACK has none.
    return {};
  }

  bool settle(Index /*chunks_written*/) noexcept override {
    driver_.roll_back();
    is_partly_written_ = run_.writer.settle();
    return is_partly_written_;
  }

 private:
  Driver& driver_;
  const Call& call_;
  bool& is_partly_written_;
  Run run_;
  MemoryPlan memory_;
};

class LapackJob final : public Job {
 public:
  LapackJob(const Call& call, MakeDriver make_driver, std::unique_ptr<Driver> driver)
      : Job(demand_of_driver(*driver)), call_(call), make_driver_(make_driver), driver_(std::move(driver)) {
    std::get<Workload>(demand_.load).lapack.operation = call.routine().operation;
  }

  const char* ends_early() const override { return driver_->ends_early(); }

  bool can_finish_on(const CpuTarget& target) override {
    cpu_.emplace(call_, target);
    return std::ranges::all_of(driver_->needs_on_cpu(), [&](Operation operation) { return cpu_->find(operation); });
  }

  void build_kernels(KernelLibrary& kernels) override {
    if (demand_.thin) return build_thin_kernels(kernels, call_.precision());
    DeviceBlas blas;
    plan_of(*driver_, call_.precision(), blas, &kernels, kLeastDepth);
  }

  // It comes here again only if the device ran out of memory.
  bool advance(Executor& executor) override {
    if (has_run_ && !is_partly_written_) {
      Arguments args(call_);
      driver_ = make_driver_(args);
    }
    has_run_ = true;
    if (const std::optional<ThinTask> thin = driver_->thin_form()) {
      driver_->check_input(executor.conditions().device.pool, executor.kernels().settings().mode);
      const ThinResult result = run_thin(executor, *thin);
      if (result == ThinResult::done) call_.integers(parameter::info).set(0, 0);
      if (result == ThinResult::does_not_fit) executor.stop_for_room(Stop::declined, kDoesNotFit);
      return result == ThinResult::stopped;
    }
    DriverPipeline pipeline(executor.conditions(), executor.kernels(), *driver_, call_, is_partly_written_);
    if (is_partly_written_ || !pipeline.plan()) {
      executor.stop_for_room(Stop::declined, kDoesNotFit);
      return false;
    }
    executor.note_kernel(executor.kernels().gemm(call_.precision())->variant().name);
    driver_->check_input(executor.conditions().device.pool, executor.kernels().settings().mode);
    return !executor.stream(pipeline);
  }

  void finish_on_cpu(const CpuTarget& /*target*/) override {
    if (is_partly_written_) call_.integers(parameter::info).set(0, driver_->finish_on_cpu(*cpu_));
    cpu_->report_optimal_workspace();
  }

  void fill_trial() const override { driver_->fill_trial(); }

 private:
  Call call_;
  MakeDriver make_driver_;
  std::unique_ptr<Driver> driver_;
  std::optional<CpuLapack> cpu_;
  bool has_run_ = false;
  bool is_partly_written_ = false;
};

}  // namespace

std::unique_ptr<Job> lapack_job(Arguments& args, MakeDriver make_driver) {
  if (args.is_workspace_query()) return cpu_only_job("a workspace query");
  for (const Parameter& parameter : args.parameters()) {
    if (parameter.kind == Kind::size && args[parameter] > kMostExtent) return cpu_only_job("a size is over 2^30");
  }
  std::unique_ptr<Driver> driver = make_driver(args);
  if (args.bad_argument()) return nullptr;
  return std::make_unique<LapackJob>(args, make_driver, std::move(driver));
}

}  // namespace blastoff
