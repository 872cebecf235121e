#pragma once

#include "core/thin_task.h"
#include "cpu_fallback/cpu_lapack.h"
#include "routines/job.h"
#include "routines/lapack/line_writer.h"
#include "steps/step_plan.h"

namespace blastoff {

// What a driver's steps run on. Unless it asks for a result, the host only launches.
struct Run {
  Device& device;
  KernelLibrary& kernels;
  DeviceBlas blas{};
  LineWriter writer{device.downloader};

  // `blas` has been started. Any other shares its queue.
  void start(DeviceBlas& planned, Precision precision) {
    planned.start(*kernels.gemm(precision), *kernels.get<TriangleKernel>(precision),
                  {device.compute_queues.front(), {}, &device.unchecked});
  }
  // The next step starts once the operand is on the device.
  DeviceMatrix acquire(const Operand& operand, const OperandStore::Inspect& inspect = {}) {
    const DeviceMatrix matrix = device.operands.acquire(operand, 1, inspect);
    blas.wait_for_uploads(device.uploader);
    return matrix;
  }
  // These follow every step so far. Only an `Overwritten` output can be finished by the CPU.
  void write(Overwritten& output, Range lines) { writer.push(output, output.device.origin, lines); }
  void write_all(Overwritten& output, DeviceAddress from) { writer.push(output, from, {0, output.lines.cols}); }
  void download(Download download) { device.downloader.push(std::move(download)); }
  // Waits for this download and all before it. Returns the copy in `memory`, which the driver owns.
  HostMatrix download_now(const DeviceMatrix& result, void* memory) {
    const HostMatrix copy = result.copy_at(static_cast<std::byte*>(memory));
    download(Download::copying(result, copy));
    device.downloader.finish();
    return copy;
  }
  // For the few drivers that need a small result to go on. It waits for every step so far, and comes before any
  // download.
  void fetch(const DeviceMatrix& from, const decltype(Download::write)& take) {
    device.downloader.fetch_in_order(blas.queue(), from, take);
  }
};

// One LAPACK routine. Its constructor takes the Arguments and checks them. An object runs once at most, and its
// methods are called in this order.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  // The work and the traffic. Device memory is taken from `plan`.
  virtual Workload workload() const = 0;
  // Why these valid arguments are never offloaded, or null.
  virtual const char* cpu_only() const { return nullptr; }
  // As Job's. It is not asked about a trial.
  virtual const char* ends_early() const { return nullptr; }
  // A matrix that is only read, and that may be kept between calls.
  virtual Operand* keepable_input() { return nullptr; }
  // The same work, if it may be thin. It then takes the place of `plan`, `run` and `conclude`.
  virtual std::optional<ThinTask> thin_form() const { return {}; }
  // The other routines that `finish_on_cpu` calls.
  virtual std::vector<Operation> needs_on_cpu() const { return {}; }

  // Declares the operands and the steps. It may be called again with a smaller plan. The kernels must be the same
  // for all arguments, because they are built at the routine's first call.
  virtual void plan(StepPlan& plan) = 0;
  // Throws Declined if the values in the input are better left to the CPU.
  virtual void check_input(CopyPool& /*pool*/, Route /*mode*/) {}
  virtual void run(Run& run) = 0;
  // Comes after the downloads, and returns `info`. It may throw only before it writes anything.
  virtual Index conclude(CopyPool& /*pool*/) { return 0; }

  // After a failure, neither of these may allocate. A driver whose outputs are not `Overwritten` operands puts its
  // input back, and the call is forwarded. Any other finishes the unwritten lines, and returns `info`.
  virtual void roll_back() noexcept {}
  virtual Index finish_on_cpu(const CpuLapack& cpu) const { return cpu.run(cpu.original()); }

  // Gives the arrays of a trial an input on which the routine does its usual work.
  virtual void fill_trial() const = 0;
};

using MakeDriver = std::unique_ptr<Driver> (*)(Arguments&);
std::unique_ptr<Job> lapack_job(Arguments& args, MakeDriver make_driver);

template <class OwnDriver>
constexpr Descriptor descriptor_for(std::array<Extent, 3> extents, const char* values_only_flags = nullptr) {
  const auto make_job = [](Arguments& args) {
    return lapack_job(
        args, [](Arguments& given) -> std::unique_ptr<Driver> { return std::make_unique<OwnDriver>(given); });
  };
  return {make_job, true, extents, values_only_flags};
}

}  // namespace blastoff
