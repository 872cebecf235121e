#include "device/downloader.h"

#include "host/exceptions.h"
#include "host/fresh_pages.h"
#include "host/host_copy.h"

namespace blastoff {

Download Download::merging(Scalar alpha, const DeviceMatrix& from, Scalar beta, const HostMatrix& to,
                           std::vector<Block> chunks) {
  const auto write = [=](const Block& block, const HostMatrix& staged) {
    merge(alpha, staged, beta, to.block(block));
  };
  return {from, std::move(chunks), write, to};
}

template <class Work>
void Downloader::run_unless_failed(const Work& work) noexcept {
  try {
    if (!failure_) work();
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void Downloader::push(Download download) {
  Entry& entry = entries_.emplace_back();
  entry.download = std::move(download);
  chunks_pushed_ += std::ssize(entry.download.chunks);
  entry.sources = unchecked_.take();
  // While the kernel is still running.
  const HostMatrix& to = entry.download.touch_first;
  if (std::vector<Block> spans = page_table_spans(to); !spans.empty())
    pool_.post(entry.touching, std::move(spans), [&to](const Block& span) { get_pages(to.block(span)); });
  ++unqueued_;
  post_unless_failed([this, &entry] { receive(entry); });
}

std::future<void> Downloader::fence() {
  return post_unless_failed([this] {
    while (!arriving_.empty()) write_oldest();
  });
}

void Downloader::fetch_in_order(const cl::CommandQueue& queue, const DeviceMatrix& from,
                                const decltype(Download::write)& write) {
  std::vector<std::pair<Block, HostMatrix>> chunks;
  Commands commands = unchecked_.take();
  for (const Block& chunk : Download::chunks_of(from)) {
    if (chunks.size() == StagingRing::kSlots) throw std::logic_error("a short download does not fit the ring");
    StagingRing::Slot& slot = ring_.acquire();
    ring_.receive(queue, slot, from.block(chunk));
    chunks.emplace_back(chunk, slot.holding(from.block(chunk)));
    commands.push_back(std::exchange(slot.transfer, {}));
  }
  wait_for(commands);
  for (const auto& arrived : chunks) {
    const auto write_piece = [&](const Block& piece) {
      write(piece.inside(arrived.first), arrived.second.block(piece));
    };
    // Only handing out the pieces needs memory.
    if (!attempt([&] { pool_.run_over(arrived.second, std::ref(write_piece)); }))
      write(arrived.first, arrived.second);
  }
}

void Downloader::finish() {
  if (entries_.empty()) return;
  std::future<void> done = post_unless_failed([this] { ring_.wait_for_host_copies(); });
  poll(done);
  done.get();
  entries_.clear();
}

// The thread is idle after the first line, so its state may be changed from here.
std::exception_ptr Downloader::cancel() noexcept {
  thread_.wait_for_posted();
  const Commands unchecked = unchecked_.take();
  run_unless_failed([&] { wait_for(unchecked); });
  ring_.reset();
  arriving_.clear();
  unqueued_ = 0;
  chunks_pushed_ = chunks_written_;
  for (const Entry& entry : entries_) pool_.wait(entry.touching);
  entries_.clear();
  return std::exchange(failure_, nullptr);
}

std::future<void> Downloader::post_unless_failed(std::function<void()> task) {
  return thread_.post([this, task = std::move(task)] {
    run_unless_failed(task);
    if (failure_) std::rethrow_exception(failure_);
  });
}

void Downloader::receive(Entry& entry) {
  const Download& download = entry.download;
  const Commands sources = std::move(entry.sources);
  while (!arriving_.empty() && !sources.empty() && !is_over(*sources.back())) write_oldest();
  // The last is the kernel that ends the tile, so the others are over before it and add nothing to the wait. In a
  // read's wait list, their failure could go unreported.
  wait_for(sources);

  for (const Block& chunk : download.chunks) {
    if (arriving_.size() == StagingRing::kLookAhead) write_oldest();
    StagingRing::Slot& slot = ring_.acquire();
    ring_.receive(slot, download.from.block(chunk));
    arriving_.push_back({&slot, &entry, chunk});
  }
  --unqueued_;
  // The link stays busy if the next download's reads are queued behind these.
  while (!arriving_.empty() && unqueued_ == 0) write_oldest();
}

void Downloader::write_oldest() {
  const Chunk chunk = arriving_.front();
  arriving_.pop_front();
  pool_.wait(chunk.entry->touching);
  wait_for(*std::exchange(chunk.slot->transfer, {}));
  const HostMatrix staged = chunk.slot->holding(chunk.entry->download.from.block(chunk.block));
  if (const auto& check = chunk.entry->download.check) {
    if (chunk.entry->download.check_awaits_writes) ring_.wait_for_host_copies();
    check(chunk.block, staged);
  }
  pool_.post(chunk.slot->host_copy, CopyPool::pieces_of(staged), [=](const Block& piece) {
    chunk.entry->download.write(piece.inside(chunk.block), staged.block(piece));
    leave_to_device(staged.block(piece));
  });
  ++chunks_written_;
}

}  // namespace blastoff
