#pragma once

#include <array>

#include "device/commands.h"
#include "host/copy_pool.h"

namespace blastoff {

// Pinned memory for one direction, in slots that are used in turn. Drivers move it several times faster than
// pageable memory, and pinning the user's own arrays would cost more than copying them.
class StagingRing {
 public:
  // Large enough for nearly the link's full rate, and small enough for a short call to overlap its stages.
  static constexpr Index kSlotBytes = Index{2} << 20;
  static constexpr std::size_t kSlots = 12;
  // How many slots may be in their first stage (filling, for an upload) while the rest are in their second.
  static constexpr std::size_t kLookAhead = 4;

  struct Slot {
    std::byte* memory = nullptr;
    CopyPool::Job host_copy;
    Command transfer;  // Null once it is known to have succeeded.

    // A slot holds a whole rectangle, without gaps.
    HostMatrix holding(const DeviceMatrix& matrix) const {
      return {memory, matrix.precision, matrix.rows, matrix.cols, matrix.rows};
    }
  };

  StagingRing(const cl::Context& context, const cl::Device& device, CopyPool& pool);

  // The least recently used slot, once its host copy and its transfer are over.
  Slot& acquire();
  // Start the slot's transfer. `matrix` is column-major.
  void send(Slot& slot, const DeviceMatrix& matrix, UncheckedCommands& unchecked) {
    send(queue_, slot, matrix, unchecked);
  }
  void receive(Slot& slot, const DeviceMatrix& matrix) { receive(queue_, slot, matrix); }
  // The same in order with another queue's commands.
  void send(const cl::CommandQueue& queue, Slot& slot, const DeviceMatrix& matrix, UncheckedCommands& unchecked);
  void receive(const cl::CommandQueue& queue, Slot& slot, const DeviceMatrix& matrix);

  void wait_for_host_copies();
  // After a failure: leaves every slot free.
  void reset() noexcept;
  // Waits for the transfers that `reset` could not wait for, so that the host may fill their slots.
  void finish_reset();

  Index bytes_moved() const { return bytes_moved_; }

 private:
  template <class Linear, class Rectangular>
  cl::Event transfer(const cl::CommandQueue& queue, const Slot& slot, const DeviceMatrix& matrix, Linear linear,
                     Rectangular rectangular);

  CopyPool& pool_;
  cl::CommandQueue queue_;
  cl::Buffer pinned_;
  std::array<Slot, kSlots> slots_;
  std::size_t turn_ = 0;
  Index bytes_moved_ = 0;
  bool may_be_running_ = false;
};

}  // namespace blastoff
