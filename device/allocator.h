#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "device/memory_plan.h"

namespace blastoff {

class Allocator;

// All of a device's memory, which its lanes share. A call's buffers are kept for later calls, because making one
// can take milliseconds.
class DeviceMemory {
 public:
  DeviceMemory(cl::Context context, Index cap_bytes) : context_(std::move(context)), cap_bytes_(cap_bytes) {}

 private:
  friend class Allocator;
  struct Buffer {
    cl::Buffer handle;
    Index bytes = 0;
    const Allocator* user = nullptr;
  };

  cl::Context context_;
  Index cap_bytes_;
  std::mutex turn_;  // Held by a call that waits for room, so that later calls cannot keep taking it.
  std::mutex mutex_;
  std::condition_variable given_back_;
  std::list<Buffer> buffers_;
};

// One lane's use of the memory.
class Allocator {
 public:
  explicit Allocator(DeviceMemory& memory) : memory_(memory) {}

  // Earlier addresses become invalid. It waits until the plan fits the cap beside other lanes' calls. If the plan
  // fits `limit_bytes`, no more than that is held beside theirs.
  void allocate(const MemoryPlan& plan, Index limit_bytes);
  Index planned_bytes() const { return planned_bytes_; }
  // Any lane may use the buffers from now on.
  void give_back();
  // Frees the buffers, and all that are spare.
  void release();

 private:
  using Buffer = DeviceMemory::Buffer;
  bool reuse_for(const MemoryPlan::Request& request);
  bool is_others(const Buffer& buffer) const { return buffer.user != nullptr && buffer.user != this; }
  Index bytes_held(bool by_others) const;
  void drop_all_but_others();

  DeviceMemory& memory_;
  Index planned_bytes_ = 0;
};

}  // namespace blastoff
