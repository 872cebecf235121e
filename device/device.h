#pragma once

#include "device/discovery.h"
#include "device/downloader.h"
#include "device/uploader.h"
#include "device/workspace.h"
#include "policy/settings.h"

namespace blastoff {

// An open device with everything that a call streams through. One thread uses it at a time.
struct Device {
  Device(DeviceInfo chosen, const std::optional<MemoryCap>& cap);

  // After a failure: waits until nothing is running, and frees the workspace.
  void cancel() noexcept;

  DeviceInfo info;
  MemoryLimits limits;
  cl::Context context;
  // Kernels on different queues overlap, so one's last work-groups do not leave the device half idle.
  std::vector<cl::CommandQueue> compute_queues;
  Workspace workspace;
  CopyPool pool;
  Uploader uploader;
  Downloader downloader;
};

}  // namespace blastoff
