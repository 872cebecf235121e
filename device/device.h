#pragma once

#include "device/discovery.h"
#include "device/downloader.h"
#include "device/kept_operands.h"
#include "device/operand_store.h"
#include "policy/settings.h"

namespace blastoff {

// For this process. Ranks that share the device divide the default or a percentage, but not a size.
MemoryLimits limits_of(const DeviceInfo& device, const std::optional<MemoryCap>& cap);

// An open device with everything that a call streams through. One thread uses it at a time.
struct Device {
  // A device that opens beside another shares the other's copy threads. If it is the same hardware, it is a further
  // lane, and shares the context and the memory too.
  Device(DeviceInfo chosen, const Settings& settings, Device* beside = nullptr);

  // After a failure: waits until nothing is running, and frees the memory. Returns the failure that
  // stopped the downloads, if any. It is the earliest, so it may be the cause of the one that the caller saw.
  std::exception_ptr cancel() noexcept;

  DeviceInfo info;
  MemoryLimits limits;
  bool may_compile = true;  // If not, a program that is missing from the cache is a NotCompiled.
  cl::Context context;
  // Kernels on different queues overlap, so one's last work-groups do not leave the device half idle.
  std::vector<cl::CommandQueue> compute_queues;
  std::shared_ptr<DeviceMemory> memory;
  Allocator allocator{*memory};
  std::optional<CopyPool> own_pool;
  CopyPool& pool;
  UncheckedCommands unchecked;  // Must get every command that a download depends on.
  Uploader uploader;
  Downloader downloader;
  OperandStore operands{uploader};
  KeptOperands kept{allocator, uploader, pool, unchecked, limits};
};

}  // namespace blastoff
