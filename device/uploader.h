#pragma once

#include <deque>

#include "device/host_copy.h"
#include "device/staging_ring.h"

namespace blastoff {

// Streams pageable matrices to the device in order. The pool fills the next slots while the link carries the last.
class Uploader {
 public:
  // Gets the event after which the whole matrix is on the device.
  using Continuation = std::function<void(const cl::Event&)>;

  Uploader(const cl::Context& context, const cl::Device& device, CopyPool& pool)
      : pool_(pool), ring_(context, device, pool) {}

  // Tunes the copying to the size of the call that follows.
  void expect(Index total_bytes);
  // The views must agree in shape and orientation. `then` runs on this thread, within this or a later call.
  void push(const HostMatrix& from, const DeviceMatrix& to, Continuation then);
  // Sends on until `enough()`, or until nothing is left.
  void send_until(const std::function<bool()>& enough);
  void send_all();
  // After a failure: drops what is unsent. The user's memory is not touched again.
  void cancel() noexcept;

  Index bytes_moved() const { return ring_.bytes_moved(); }

 private:
  struct Chunk {
    StagingRing::Slot* slot;
    DeviceMatrix to;
    Continuation then;  // Only on a matrix's last chunk.
  };

  CopyPool& pool_;
  StagingRing ring_;
  Stores stores_ = Stores::cached;
  std::deque<Chunk> filling_;
};

}  // namespace blastoff
