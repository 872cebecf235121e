#pragma once

#include "device/staging_ring.h"
#include "host/serial_thread.h"

namespace blastoff {

struct Download {
  DeviceMatrix from;  // Column-major.
  std::vector<Block> chunks;
  // Takes one block of `from` out of `staged`. Runs on the pool.
  std::function<void(const Block& block, const HostMatrix& staged)> write;
  HostMatrix touch_first{};  // The destination, if it is large enough for its page faults to matter.
  // If set, sees each chunk in order, before it is written. Stops the downloads by throwing.
  std::function<void(const Block& chunk, const HostMatrix& staged)> check{};
  bool check_awaits_writes = true;  // Whether earlier chunks are written before a chunk is checked.

  // Blocks of a column-major matrix that each fit a slot.
  template <class Address>
  static std::vector<Block> chunks_of(const Matrix<Address>& matrix, bool backwards = false) {
    std::vector<Block> chunks = split_by_bytes(matrix, StagingRing::kSlotBytes);
    if (backwards) std::reverse(chunks.begin(), chunks.end());
    return chunks;
  }

  // to = alpha * from + beta * to, for column-major matrices.
  static Download merging(Scalar alpha, const DeviceMatrix& from, Scalar beta, const HostMatrix& to,
                          std::vector<Block> chunks);
  static Download copying(const DeviceMatrix& from, const HostMatrix& to) {
    return merging(1, from, 0, to, chunks_of(from));
  }
};

// Streams results into the user's memory in order, on a thread of its own so that uploads go on meanwhile.
//
// It writes whole chunks, and none after a failure. So the count of chunks says exactly what is left for the CPU.
class Downloader {
 public:
  Downloader(const cl::Context& context, const cl::Device& device, CopyPool& pool, UncheckedCommands& unchecked)
      : pool_(pool), unchecked_(unchecked), ring_(context, device, pool), thread_("blastoff-drain") {}

  // The download starts once every command so far has succeeded.
  void push(Download download);
  // Ready when all that was pushed has left the device. Rethrows any failure so far.
  std::future<void> fence();
  // Returns when everything is in the user's memory.
  void finish();
  // For a matrix that fits the ring, when nothing has been pushed: on this thread, and in order with the queue's
  // commands. Nothing is written unless every command has succeeded, and nothing can fail after that.
  void fetch_in_order(const cl::CommandQueue& queue, const DeviceMatrix& from,
                      const decltype(Download::write)& write);
  // After a failure: drops what is unwritten. The user's memory is not touched again. Returns the earliest failure
  // of a command or a download, if there was one.
  std::exception_ptr cancel() noexcept;

  // The number that the next chunk gets, counted as `chunks_written` is.
  Index chunks_pushed() const { return chunks_pushed_; }
  // Running totals, to be read after finish() or cancel().
  Index chunks_written() const { return chunks_written_; }
  Index bytes_moved() const { return ring_.bytes_moved(); }

 private:
  struct Entry {
    Download download;
    Commands sources;  // The commands since the previous download.
    CopyPool::Job touching;
  };
  struct Chunk {
    StagingRing::Slot* slot;
    const Entry* entry;
    Block block;
  };

  template <class Work>
  void run_unless_failed(const Work& work) noexcept;
  std::future<void> post_unless_failed(std::function<void()> task);
  void receive(Entry& entry);
  void write_oldest();

  CopyPool& pool_;
  UncheckedCommands& unchecked_;
  StagingRing ring_;
  std::deque<Entry> entries_;     // The downloads of the call in progress.
  std::atomic<int> unqueued_{0};  // Downloads whose reads are not all queued yet.
  std::deque<Chunk> arriving_;
  std::exception_ptr failure_;
  Index chunks_pushed_ = 0;
  Index chunks_written_ = 0;
  SerialThread thread_;
};

}  // namespace blastoff
