#include "routines/thin_run.h"

#include <cstring>
#include <numeric>

#include "gpu_kernels/vector/thin_kernels.h"
#include "routines/executor.h"
#include "steps/step_plan.h"

namespace blastoff {
namespace {

// Everything but an upload of A is in order on one queue and on this thread, so no other thread has to wake.
class ThinRun final : public Pipeline {
 public:
  ThinRun(const Conditions& conditions, ThinKernels& kernels, const ThinTask& task)
      : Pipeline(conditions), kernels_(kernels), task_(task), a_{task.a} {
    a_.plan(memory_);
    x_ = task.x.copy_at(DeviceAddress{});
    y_ = task.y.copy_at(DeviceAddress{});
    memory_.add(x_.origin, x_.bytes());
    if (!task.is_solve) memory_.add(y_.origin, y_.bytes() * kernels.slices(task.a.rows, task.a.cols, task.x.cols));
  }

  bool fits() const { return memory_.fits(limits_); }

  void start() override {
    use_kept(a_, memory_);
    allocate(memory_);
    if (task_.pivots) list_rows();
    device_.operands.acquire(a_);
    device_.uploader.send_all();
    wait_for(device_.unchecked.take());

    const Stream stream = compute_stream(0);
    send_x(stream);
    if (!task_.is_solve) return kernels_.multiply(stream, a_.device, x_, y_);
    kernels_.solve(stream, on_device(task_.first_triangle.value_or(task_.a)), x_);
    if (task_.second_triangle) kernels_.solve(stream, on_device(*task_.second_triangle), x_);
  }

  Returned conclude() override {
    const HostMatrix y = task_.y.as_stored();
    const Scalar alpha = task_.is_solve ? 1 : task_.alpha;
    const auto write = [&](const Block& block, const HostMatrix& staged) {
      if (task_.undoes_pivots)
        return for_each_exchanged(y, block, staged,
                                  [](auto* user, auto* own, auto bytes) { std::memcpy(user, own, bytes); });
      merge(alpha, staged, task_.beta, y.block(block));
    };
    device_.downloader.fetch_in_order(compute_stream(0).queue, (task_.is_solve ? x_ : y_).as_stored(), write);
    return {};
  }

  bool settle(Index /*chunks_written*/) noexcept override { return false; }

 private:
  DeviceMatrix on_device(const HostMatrix& triangle) const {
    DeviceMatrix view = triangle.copy_at(a_.device.origin);
    view.ld = a_.device.ld;
    return view;
  }

  // A solve is scaled first, as in reference BLAS: that may be what keeps it from overflowing.
  void send_x(const Stream& stream) {
    const HostMatrix x = task_.x.as_stored();
    device_.uploader.send_in_order(stream.queue, x_.as_stored(), [&](const Block& block, const HostMatrix& staged) {
      if (task_.pivots && !task_.undoes_pivots)
        return for_each_exchanged(x, block, staged,
                                  [](auto* user, auto* own, auto bytes) { std::memcpy(own, user, bytes); });
      gather(task_.is_solve ? task_.alpha : 1, x.block(block), staged);
    });
  }

  void list_rows() {
    users_rows_.resize(static_cast<std::size_t>(task_.a.rows));
    std::iota(users_rows_.begin(), users_rows_.end(), 0);
    for (Index row = 0; row < task_.a.rows; ++row)
      std::swap(users_rows_.data()[row], users_rows_.data()[(*task_.pivots)[row] - 1]);
  }

  // Visits each element of a staged block, with the user's element that the exchanges bring there.
  template <class Visitor>
  void for_each_exchanged(const HostMatrix& user, const Block& block, const HostMatrix& staged,
                          Visitor visit) const {
    const auto bytes = static_cast<std::size_t>(element_bytes(user.precision));
    for (Index col = 0; col < block.cols.size; ++col) {
      for (Index row = 0; row < block.rows.size; ++row)
        visit(user.at(users_rows_.data()[block.rows.begin + row], block.cols.begin + col), staged.at(row, col),
              bytes);
    }
  }

  ThinKernels& kernels_;
  const ThinTask& task_;
  Operand a_;
  DeviceMatrix x_;
  DeviceMatrix y_;
  MemoryPlan memory_;
  std::vector<Index> users_rows_;
};

}  // namespace

void mark_thin(Demand& demand, const ThinTask& task) {
  demand.inputs = {task.a};
  demand.thin = {.vector_bytes = stored_bytes(task.x) + stored_bytes(task.y),
                 .solved_rows = task.is_solve ? extent(task.a.rows) * (task.second_triangle ? 2 : 1) : 0};
}

void build_thin_kernels(KernelLibrary& kernels, Precision precision) {
  required(kernels.get<ThinKernels>(precision));
}

ThinResult run_thin(Executor& executor, const ThinTask& task) {
  ThinRun run(executor.conditions(), required(executor.kernels().get<ThinKernels>(task.a.precision)), task);
  if (!run.fits()) return ThinResult::does_not_fit;
  executor.note_kernel(ThinKernels::kName);
  return executor.stream(run) ? ThinResult::done : ThinResult::stopped;
}

}  // namespace blastoff
