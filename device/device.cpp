#include "device/device.h"

#include "host/cpu_share.h"

namespace blastoff {
namespace {

constexpr int kComputeQueues = 4;
// The buffers of a CPU device or an integrated GPU count as extra host memory.
constexpr Index kSharedMemoryDefault = Index{128} << 20;
// Dividing that among many ranks must leave room for useful tiles.
constexpr Index kLeastSharedMemory = Index{16} << 20;
// What a link carries in the 60 us that a panel adds.
constexpr Index kLeastPanelBytes = Index{3} << 20;

bool is_lane_of(const Device* other, const DeviceInfo& device) {
  return other != nullptr && other->info.handle() == device.handle();
}

}  // namespace

MemoryLimits limits_of(const DeviceInfo& device, const std::optional<MemoryCap>& cap) {
  // The driver needs some memory too. Free memory is not consulted: tiling, and so rounding, would vary with it.
  const Index usable = device.memory_bytes / 10 * 9;
  Index bytes = std::min(usable, cap ? cap->bytes(device.memory_bytes) : usable);
  if (!cap || cap->is_percentage) bytes /= device.sharing_ranks;
  if (!cap && device.shares_host_memory)
    bytes = std::min(bytes, std::max(kLeastSharedMemory, kSharedMemoryDefault / device.sharing_ranks));
  if (device.is_cpu) return {bytes, device.max_buffer_bytes, 1, 1};  // It has no link to wait for.
  return {bytes, device.max_buffer_bytes, kLeastPanelBytes};
}

Device::Device(DeviceInfo chosen, const Settings& settings, Device* beside)
    : info(std::move(chosen)),
      limits(limits_of(info, settings.device_memory)),
      context(is_lane_of(beside, info) ? beside->context : cl::Context(info.handle)),
      memory(is_lane_of(beside, info) ? beside->memory
                                      : std::make_shared<DeviceMemory>(context, limits.total_bytes)),
      pool(beside != nullptr ? beside->pool : own_pool.emplace(cpu_share(settings.placement))),
      uploader(context, info.handle, pool, unchecked),
      downloader(context, info.handle, pool, unchecked) {
  // A CPU gains nothing from overlap, and PoCL 3 can abort when one kernel runs on two queues at once.
  const int queues = info.is_cpu ? 1 : kComputeQueues;
  for (int i = 0; i < queues; ++i) compute_queues.emplace_back(context, info.handle);
}

std::exception_ptr Device::cancel() noexcept {
  uploader.cancel();
  std::exception_ptr failure = downloader.cancel();
  for (const cl::CommandQueue& queue : compute_queues) try_to_wait_for(queue);
  allocator.release();
  return failure;
}

}  // namespace blastoff
