#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/matrix.h"
#include "host/cpu_spreader.h"

namespace blastoff {

// Threads that copy between the user's memory and pinned memory. One core moves a tenth of what the link carries.
class CopyPool {
 public:
  // The copying of one matrix, shared out in pieces. A job may be posted again once it is done.
  class Job {
   public:
    bool done() const { return unfinished_.load(std::memory_order_acquire) == 0; }

   private:
    friend class CopyPool;
    std::function<void(const Block&)> copy_;
    std::vector<Block> pieces_;
    std::size_t claimed_ = 0;
    std::atomic<std::size_t> unfinished_{0};
  };

  static constexpr Index kMostBytesAlone = Index{512} << 10;
  static constexpr int kMostCpus = 18;  // This many use up the memory bandwidth.

  // The workers and the two transfer threads, which post uploads and downloads, together keep `cpus` CPUs busy.
  explicit CopyPool(int cpus);
  CopyPool(const CopyPool&) = delete;
  CopyPool& operator=(const CopyPool&) = delete;
  ~CopyPool();

  // The workers call `copy`, which must not throw, for each piece. `pieces` must not be empty.
  void post(Job& job, std::vector<Block> pieces, std::function<void(const Block&)> copy);
  // Cuts a matrix into pieces small enough for all the threads to share one slot of the staging ring.
  static std::vector<Block> pieces_of(const HostMatrix& matrix);
  // The waiting thread copies pieces too.
  void wait(const Job& job);
  void run(std::vector<Block> pieces, std::function<void(const Block&)> copy) {
    Job job;
    post(job, std::move(pieces), std::move(copy));
    wait(job);
  }
  // Goes over a matrix on this thread alone, unless that would take longer than waking the workers.
  void run_over(const HostMatrix& matrix, const std::function<void(const Block&)>& copy) {
    matrix.bytes() <= kMostBytesAlone ? copy({{0, matrix.rows}, {0, matrix.cols}}) : run(pieces_of(matrix), copy);
  }
  // Any thread may send the idle workers to sleep at once, because the CPU BLAS is about to need the cores.
  void stand_aside() {
    if (expects_work_) expects_work_ = false;
  }
  // While this is set the workers stay asleep, and the threads that wait for a job do all its copying.
  void spare_cores(bool spares) { spares_cores_ = spares; }
  // Like `stand_aside`, and returns once they sleep, or after a millisecond.
  void vacate();

 private:
  void serve(std::size_t number);
  void keep_transfer_thread_apart();
  void stop();
  bool run_one_piece();

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Job*> jobs_;  // The jobs that have unclaimed pieces.
  std::atomic<bool> has_work_{false};
  std::atomic<bool> expects_work_{false};
  std::atomic<bool> spares_cores_{false};
  std::atomic<int> awake_workers_{0};
  std::atomic<bool> stopping_{false};
  std::atomic<std::size_t> transfer_threads_seen_{0};
  CpuSpreader spreader_;  // The transfer threads come first, then the workers.
  std::vector<std::thread> workers_;
};

}  // namespace blastoff
