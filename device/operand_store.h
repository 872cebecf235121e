#pragma once

#include "device/allocator.h"
#include "device/uploader.h"

namespace blastoff {

enum class Access { read, write, update };

// A view of the caller's memory, and the same view of the device's copy.
struct Operand {
  HostMatrix host;
  Access access = Access::read;
  DeviceMatrix device{};
  bool is_kept = false;  // The copy is there already.

  // Gives the copy a buffer of its own.
  void plan(MemoryPlan& memory) {
    device = host.copy_at(DeviceAddress{});
    memory.add(device.origin, device.bytes());
  }
  Operand block(const Block& part) const { return {host.block(part), access, device.block(part), is_kept}; }
  Operand row_block(Range rows) const { return block({rows, {0, host.cols}}); }
  Operand col_block(Range cols) const { return block({{0, host.rows}, cols}); }
  Operand transpose() const { return {host.transpose(), access, device.transpose(), is_kept}; }
};

// The one way by which a caller's matrix gets to the device for one call.
class OperandStore {
 public:
  // Sees a block of the operand, as it is stored, while the block is in the cache. Runs on the pool.
  using Inspect = std::function<void(const Block&)>;

  explicit OperandStore(Uploader& uploader) : uploader_(uploader) {}

  // Returns the device's copy. Unless the operand is only written, its stored part times `factor` will be there at
  // the event that `on_arrival` gives.
  DeviceMatrix acquire(const Operand& operand, Scalar factor = 1, const Inspect& inspect = {}) {
    if (operand.access == Access::write || operand.is_kept) return operand.device;
    const Scalar stored_factor = operand.host.conjugated ? std::conj(factor) : factor;
    uploader_.push(operand.device.as_stored(),
                   [=, stored = operand.host.as_stored()](const Block& block, const HostMatrix& staged) {
                     if (inspect) inspect(block);
                     gather(stored_factor, stored.block(block), staged);
                   });
    return operand.device;
  }

  // `continuation` runs on this thread, once what has been acquired so far has been sent.
  void on_arrival(Uploader::Continuation continuation) { uploader_.then(std::move(continuation)); }

 private:
  Uploader& uploader_;
};

}  // namespace blastoff
