#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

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
    std::uint64_t kept_as = 0;  // Not zero for a kept operand's buffer, which is freed only if room is short.
  };

  cl::Context context_;
  Index cap_bytes_;
  std::mutex turn_;  // Held by a call that waits for room, so that later calls cannot keep taking it.
  std::mutex mutex_;
  std::condition_variable given_back_;
  std::list<Buffer> buffers_;  // Those of kept operands are in the order of their last use.
};

// One lane's use of the memory.
class Allocator {
 public:
  explicit Allocator(DeviceMemory& memory) : memory_(memory) {}

  // Earlier addresses become invalid. It waits until the plan fits the cap beside other lanes' calls. If the plan
  // fits `limit_bytes`, no more than that is held beside theirs.
  void allocate(const MemoryPlan& plan, Index limit_bytes);
  Index planned_bytes() const { return planned_bytes_; }
  // Any lane may use the buffers from now on, and evict those that were held.
  void give_back();
  // Frees the buffers, and all that are spare. Kept operands stay.
  void release();

  // These two take a kept operand's buffer for the call in progress. Each is empty if it cannot: the first if the
  // buffer has been evicted, and the second if there is no room.
  std::optional<DeviceAddress> hold(std::uint64_t key);
  std::optional<DeviceAddress> hold_new(std::uint64_t key, Index bytes);
  Index held_bytes() const;
  void evict(std::uint64_t key);

 private:
  using Buffer = DeviceMemory::Buffer;
  bool reuse_for(const MemoryPlan::Request& request);
  bool is_others(const Buffer& buffer) const { return buffer.user != nullptr && buffer.user != this; }
  // The rest need the mutex.
  template <class Predicate>
  Index bytes_where(Predicate counts) const;
  Index room() const;
  void drop_own_and_spare();
  void evict_for(Index bytes);

  DeviceMemory& memory_;
  Index planned_bytes_ = 0;
};

}  // namespace blastoff
