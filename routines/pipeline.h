#pragma once

#include <deque>

#include "core/call.h"
#include "gpu_kernels/program.h"

namespace blastoff {

// What a task runs on, and how.
struct Conditions {
  Device& device;
  MemoryLimits limits;  // The device's, or less once it has run out of memory.
  bool verify;
};

// A task on its way through the device, from host memory to host memory.
class Pipeline {
 public:
  explicit Pipeline(const Conditions& conditions)
      : device_(conditions.device), limits_(conditions.limits), verify_(conditions.verify) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  virtual ~Pipeline() = default;

  // Pushes every upload, with continuations that launch the kernels and push the downloads.
  virtual void start() = 0;
  // Runs once the downloads are over. It may throw only before it writes anything.
  virtual Returned conclude() { return {}; }
  // After a failure that came when that many chunks were written: notes what is left to do, and returns whether any
  // output has changed. It must not allocate, because the failure may have been a lack of memory.
  virtual bool settle(Index chunks_written) noexcept = 0;

 protected:
  // Work that holds one of a few sets of buffers, which are used in turn.
  struct Turn {
    std::size_t launches_left = 0;
    std::vector<cl::Event> kernels;
    std::future<void> downloaded;  // If it downloads anything.
  };

  // Waits until the set that the turn gets is free. The result stays valid until then.
  Turn& begin_turn(std::size_t sets, std::size_t launches) {
    if (turns_.size() == sets) {
      Turn& oldest = turns_.front();
      device_.uploader.send_until([&] { return oldest.launches_left == 0; });
      cl::Event::waitForEvents(oldest.kernels);
      if (oldest.downloaded.valid()) oldest.downloaded.get();
      turns_.pop_front();
    }
    Turn& turn = turns_.emplace_back();
    turn.launches_left = launches;
    return turn;
  }

  // Counts one launch of the turn, with its last kernel and its download, either of which may be absent.
  void launched(Turn& turn, const cl::Event& kernel, std::optional<Download> download) {
    --turn.launches_left;
    if (kernel() != nullptr) turn.kernels.push_back(kernel);
    if (!download) return;
    device_.downloader.push(std::move(*download));
    if (turn.launches_left == 0) turn.downloaded = device_.downloader.fence();
  }

  // If an input is kept on the device, returns its copy and takes `buffers` out of the plan. The plan was made
  // without regard to what is kept, so that a miss changes no bits.
  std::optional<DeviceMatrix> use_kept(const HostMatrix& input, MemoryPlan& plan,
                                       std::initializer_list<const DeviceAddress*> buffers) {
    const std::optional<DeviceMatrix> kept = device_.kept.find(input);
    if (!kept) return {};
    MemoryPlan without = plan;
    for (const DeviceAddress* buffer : buffers) without.omit(*buffer);
    if (!fits_beside_kept(without)) return {};
    plan = std::move(without);
    return kept;
  }
  void use_kept(Operand& input, MemoryPlan& plan) {
    if (const auto kept = use_kept(input.host, plan, {&input.device.origin}))
      input = {input.host, Access::read, *kept, true};
  }
  void allocate(const MemoryPlan& plan) {
    if (!fits_beside_kept(plan)) device_.kept.let_go();
    device_.allocator.allocate(plan, limits_.total_bytes);
  }
  Stream compute_stream(std::size_t number, const cl::Event& after = {}) const {
    return {device_.compute_queues[number % device_.compute_queues.size()], after, &device_.unchecked};
  }

  Device& device_;
  const MemoryLimits limits_;
  const bool verify_;

 private:
  bool fits_beside_kept(const MemoryPlan& plan) const {
    return plan.total_bytes() + device_.allocator.held_bytes() <= limits_.total_bytes;
  }

  std::deque<Turn> turns_;
};

}  // namespace blastoff
