#pragma once

#include "device/serial_thread.h"
#include "device/staging_ring.h"

namespace blastoff {

// to = alpha * from + beta * to, once `ready` has completed. Both matrices are column-major.
struct Download {
  cl::Event ready;
  DeviceMatrix from;
  HostMatrix to;
  Scalar alpha;
  Scalar beta;
};

// Streams results into the user's memory in order, on a thread of its own so that uploads go on meanwhile.
//
// It writes whole chunks, and none after a failure. So the count of chunks says exactly what is left for the CPU.
class Downloader {
 public:
  Downloader(const cl::Context& context, const cl::Device& device, CopyPool& pool)
      : pool_(pool), ring_(context, device, pool), thread_("blastoff-drain") {}

  // The chunks of a matrix, in the order in which they are written.
  static std::vector<Block> chunks_of(const HostMatrix& to) { return split_by_bytes(to, StagingRing::kSlotBytes); }

  void push(Download download);
  // Ready when all that was pushed has left the device. Rethrows any failure so far.
  std::future<void> fence();
  // Returns when everything is in the user's memory.
  void finish();
  // After a failure: drops what is unwritten. The user's memory is not touched again.
  void cancel() noexcept;

  // Running totals, to be read after finish() or cancel().
  Index chunks_written() const { return chunks_written_; }
  Index bytes_moved() const { return ring_.bytes_moved(); }

 private:
  struct Chunk {
    StagingRing::Slot* slot;
    const CopyPool::Job* touching;
    HostMatrix to;
    Scalar alpha;
    Scalar beta;
  };

  std::future<void> post_unless_failed(std::function<void()> task);
  void receive(const Download& download, const CopyPool::Job& touching);
  void write_oldest();

  CopyPool& pool_;
  StagingRing ring_;
  std::deque<CopyPool::Job> touching_;
  std::atomic<int> pushed_{0};  // Downloads whose reads are not all queued yet.
  std::deque<Chunk> arriving_;
  std::exception_ptr failure_;
  Index chunks_written_ = 0;
  SerialThread thread_;
};

}  // namespace blastoff
