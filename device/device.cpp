#include "device/device.h"

namespace blastoff {
namespace {

constexpr int kComputeQueues = 4;
// The buffers of a CPU device or an integrated GPU count as extra host memory.
constexpr Index kSharedMemoryDefault = Index{128} << 20;
// What a link carries in the 60 us that a panel adds.
constexpr Index kLeastPanelBytes = Index{3} << 20;

MemoryLimits limits_of(const DeviceInfo& device, const std::optional<MemoryCap>& cap) {
  // The driver needs some memory too. Free memory is not consulted: tiling, and so rounding, would vary with it.
  const Index usable = device.memory_bytes / 10 * 9;
  const Index by_default = device.shares_host_memory ? kSharedMemoryDefault : usable;
  return {std::min(usable, cap ? cap->bytes(device.memory_bytes) : by_default), device.max_buffer_bytes,
          device.is_cpu ? 1 : kLeastPanelBytes};
}

}  // namespace

Device::Device(DeviceInfo chosen, const std::optional<MemoryCap>& cap)
    : info(std::move(chosen)),
      limits(limits_of(info, cap)),
      context(info.handle),
      workspace(context),
      uploader(context, info.handle, pool, ledger),
      downloader(context, info.handle, pool, ledger) {
  // A CPU gains nothing from overlap, and PoCL 3 can abort when one kernel runs on two queues at once.
  const int queues = info.is_cpu ? 1 : kComputeQueues;
  for (int i = 0; i < queues; ++i) compute_queues.emplace_back(context, info.handle);
}

std::exception_ptr Device::cancel() noexcept {
  uploader.cancel();
  std::exception_ptr failure = downloader.cancel();
  for (const cl::CommandQueue& queue : compute_queues) clFinish(queue());
  workspace.release();
  return failure;
}

}  // namespace blastoff
