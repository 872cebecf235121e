#include "device/downloader.h"

#include "device/host_copy.h"

namespace blastoff {
namespace {

// Elements of a column-major matrix that are about a huge page apart.
std::vector<Block> huge_page_starts(const HostMatrix& matrix) {
  const Index page_elements = (Index{2} << 20) / element_bytes(matrix.precision);
  std::vector<Block> starts;
  for (const Range cols : split(matrix.cols, std::max<Index>(1, page_elements / matrix.ld))) {
    for (const Range rows : split(matrix.rows, page_elements)) starts.push_back({rows, cols});
  }
  return starts;
}

}  // namespace

void Downloader::push(Download download) {
  // A fresh output has no pages yet. Threads that fault on the same huge page each clear a copy of it, so one
  // thread touches each while the kernel is still running.
  CopyPool::Job& touching = touching_.emplace_back();
  pool_.post(touching, huge_page_starts(download.to), [to = download.to](const Block& start) {
    volatile std::byte* first = to.block(start).origin;
    *first = *first;
  });
  ++pushed_;
  post_unless_failed([this, &touching, download = std::move(download)] { receive(download, touching); });
}

std::future<void> Downloader::fence() {
  return post_unless_failed([this] {
    while (!arriving_.empty()) write_oldest();
  });
}

void Downloader::finish() {
  post_unless_failed([this] { ring_.wait_for_host_copies(); }).get();
  touching_.clear();
}

void Downloader::cancel() noexcept {
  const auto reset = [this] {
    ring_.reset();
    arriving_.clear();
    pushed_ = 0;
    failure_ = nullptr;
  };
  thread_.post(reset).wait();
  for (const CopyPool::Job& job : touching_) pool_.wait(job);
  touching_.clear();
}

std::future<void> Downloader::post_unless_failed(std::function<void()> task) {
  return thread_.post([this, task = std::move(task)] {
    try {
      if (!failure_) task();
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) std::rethrow_exception(failure_);
  });
}

void Downloader::receive(const Download& download, const CopyPool::Job& touching) {
  while (!arriving_.empty() && download.ready.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE)
    write_oldest();
  // Waiting here, not in the read's wait list, is what reports a kernel that failed.
  download.ready.wait();

  for (const Block& chunk : chunks_of(download.to)) {
    if (arriving_.size() == StagingRing::kLookAhead) write_oldest();
    StagingRing::Slot& slot = ring_.acquire();
    ring_.receive(slot, download.from.block(chunk));
    arriving_.push_back({&slot, &touching, download.to.block(chunk), download.alpha, download.beta});
  }
  --pushed_;
  // The link stays busy if the next download's reads are queued behind these.
  while (!arriving_.empty() && pushed_ == 0) write_oldest();
}

void Downloader::write_oldest() {
  const Chunk chunk = arriving_.front();
  arriving_.pop_front();
  pool_.wait(*chunk.touching);
  std::exchange(chunk.slot->transfer, {}).wait();
  const HostMatrix staged = chunk.to.copy_at(chunk.slot->memory);
  pool_.post(chunk.slot->host_copy, CopyPool::pieces_of(chunk.to), [=](const Block& piece) {
    merge(chunk.alpha, staged.block(piece), chunk.beta, chunk.to.block(piece));
  });
  ++chunks_written_;
}

}  // namespace blastoff
