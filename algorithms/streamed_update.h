#pragma once

#include <deque>

#include "algorithms/update_plan.h"
#include "core/update.h"
#include "device/device.h"
#include "gpu_kernels/gemm_kernels.h"

namespace blastoff {

// Runs one update from host memory to host memory, with uploads, kernels and downloads overlapped.
class StreamedUpdate {
 public:
  StreamedUpdate(Device& device, GemmKernels& kernels, const Update& update, const UpdatePlan& plan);

  // If this throws, the device is idle again and every element of C is either final or untouched.
  void run();

  // After a failure:
  bool wrote_output() const { return chunks_written() > 0; }
  std::vector<Block> untouched_output() const;

 private:
  struct Pass {
    Update part;  // One slab of one block.
    DeviceMatrix a;
    DeviceMatrix b;
    DeviceMatrix c;
    DeviceAddress packed_a;
    DeviceAddress packed_b;
    bool first_slab;
    bool last_slab;
    std::size_t steps_to_launch;
    std::vector<cl::Event> products;
    std::future<void> downloaded;
  };

  void stream();
  void upload(Pass& pass, const Step& step, const cl::CommandQueue& queue);
  void launch(Pass& pass, const Step& step, const cl::CommandQueue& queue, const cl::Event& uploaded);
  void retire_oldest_pass();
  Index chunks_written() const { return device_.downloader.chunks_written() - chunks_before_; }

  Device& device_;
  GemmKernels& kernels_;
  Update update_;
  UpdatePlan plan_;
  Index chunks_before_;
  std::deque<Pass> passes_;  // Those whose buffers are in use.
};

}  // namespace blastoff
