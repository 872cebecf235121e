#include "host/copy_pool.h"

#include <pthread.h>

#include <chrono>

#include "host/stopwatch.h"

namespace blastoff {
namespace {

constexpr Index kPieceBytes = Index{128} << 10;
// Waking a thread takes longer than copying a piece, so a worker outwaits the gaps within a call before it sleeps.
constexpr std::chrono::microseconds kPatience{300};

constexpr int kTransferThreads = 2;  // One posts the uploads, and one the downloads.

int worker_count(int cpus) { return std::max(1, std::min(cpus, CopyPool::kMostCpus) - kTransferThreads); }

}  // namespace

CopyPool::CopyPool(int cpus) : spreader_(static_cast<std::size_t>(kTransferThreads + worker_count(cpus))) {
  try {
    for (int i = worker_count(cpus); i > 0; --i) {
      workers_.emplace_back([this, i] { serve(static_cast<std::size_t>(kTransferThreads + i - 1)); });
      pthread_setname_np(workers_.back().native_handle(), "blastoff-copy");
    }
  } catch (...) {
    stop();
    throw;
  }
}

CopyPool::~CopyPool() { stop(); }

void CopyPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

std::vector<Block> CopyPool::pieces_of(const HostMatrix& matrix) { return split_by_bytes(matrix, kPieceBytes); }

void CopyPool::post(Job& job, std::vector<Block> pieces, std::function<void(const Block&)> copy) {
  keep_transfer_thread_apart();
  job.copy_ = std::move(copy);
  job.pieces_ = std::move(pieces);
  job.claimed_ = 0;
  {
    // Blocking on the lock would put the thread that feeds the device to sleep.
    while (!mutex_.try_lock()) std::this_thread::yield();
    const std::lock_guard lock(mutex_, std::adopt_lock);
    jobs_.push_back(&job);
    job.unfinished_ = job.pieces_.size();
    expects_work_ = !spares_cores_;
    has_work_ = true;
  }
  if (!spares_cores_) posted_.notify_all();
}

void CopyPool::wait(const Job& job) {
  while (!job.done()) {
    if (!run_one_piece()) std::this_thread::yield();
  }
}

void CopyPool::vacate() {
  constexpr double kMostSeconds = 1e-3;
  constexpr double kSecondsToSleep = 30e-6;  // From a worker's last step to its CPU being idle.
  stand_aside();
  for (const Stopwatch waited; awake_workers_ > 0 && waited.seconds() < kMostSeconds;) std::this_thread::yield();
  for (const Stopwatch waited; waited.seconds() < kSecondsToSleep;) std::this_thread::yield();
}

bool CopyPool::run_one_piece() {
  if (!has_work_.load(std::memory_order_relaxed)) return false;
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || jobs_.empty()) return false;
  Job& job = *jobs_.front();
  const Block piece = job.pieces_[job.claimed_];
  ++job.claimed_;
  if (job.claimed_ == job.pieces_.size()) jobs_.pop_front();
  has_work_ = !jobs_.empty();
  lock.unlock();

  job.copy_(piece);
  job.unfinished_.fetch_sub(1, std::memory_order_release);
  return true;
}

void CopyPool::keep_transfer_thread_apart() {
  // The threads of further lanes and devices go where the scheduler puts them.
  static thread_local const std::size_t number = transfer_threads_seen_++;
  if (number < kTransferThreads && !spares_cores_) spreader_.keep_apart(number);
}

void CopyPool::serve(std::size_t number) {
  using Clock = std::chrono::steady_clock;
  while (!stopping_) {
    ++awake_workers_;
    for (auto last_busy = Clock::now(); Clock::now() - last_busy < kPatience;) {
      spreader_.keep_apart(number);
      if (run_one_piece()) {
        last_busy = Clock::now();
      } else if (!expects_work_) {
        break;
      } else {
        std::this_thread::yield();
      }
    }
    spreader_.rest(number);
    std::unique_lock lock(mutex_);
    --awake_workers_;
    posted_.wait(lock, [this] { return !jobs_.empty() || stopping_; });
  }
}

}  // namespace blastoff
