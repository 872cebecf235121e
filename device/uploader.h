#pragma once

#include <deque>

#include "device/staging_ring.h"
#include "host/host_copy.h"

namespace blastoff {

// Streams pageable matrices to the device in order. The pool fills the next slots while the link carries the last.
class Uploader {
 public:
  // Puts one block of the matrix being uploaded into `staged`. Runs on the pool.
  using Fill = std::function<void(const Block& block, const HostMatrix& staged)>;
  // Gets the event after which everything pushed so far is on the device.
  using Continuation = std::function<void(const cl::Event&)>;

  Uploader(const cl::Context& context, const cl::Device& device, CopyPool& pool, UncheckedCommands& unchecked)
      : pool_(pool), unchecked_(unchecked), ring_(context, device, pool) {}

  // Only the stored part of a matrix is sent. `to` is column-major.
  void push(const DeviceMatrix& to, const Fill& fill);
  // `continuation` runs on this thread, within a later call. If nothing is unsent, it runs at once, and its event
  // is null unless the task has sent something.
  void then(Continuation continuation);
  // For a small matrix: the queue's later commands find it there, with no event to wait for.
  void send_in_order(const cl::CommandQueue& queue, const DeviceMatrix& to, const Fill& fill);

  bool is_idle() const { return filling_.empty(); }
  // Sends on until `enough()`, or until nothing is left.
  void send_until(const std::function<bool()>& enough);
  void send_all();
  // After a failure: drops what is unsent. The user's memory is not touched again.
  void cancel() noexcept;
  // Comes before a task's first push.
  void begin() {
    last_sent_.reset();
    ring_.finish_reset();
  }

  Index bytes_moved() const { return ring_.bytes_moved(); }

 private:
  struct Chunk {
    StagingRing::Slot* slot;
    DeviceMatrix to;
    std::vector<Continuation> then;
  };

  CopyPool& pool_;
  UncheckedCommands& unchecked_;
  StagingRing ring_;
  std::deque<Chunk> filling_;
  Command last_sent_;
};

}  // namespace blastoff
