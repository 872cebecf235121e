#include "device/uploader.h"

namespace blastoff {

void Uploader::push(const DeviceMatrix& to, const Fill& fill) {
  for (const Block& chunk : split_by_bytes(to, StagingRing::kSlotBytes)) {
    send_until(
        [this] { return filling_.size() < StagingRing::kLookAhead && !filling_.front().slot->host_copy.done(); });
    StagingRing::Slot& slot = ring_.acquire();
    const HostMatrix staged = slot.holding(to.block(chunk));
    pool_.post(slot.host_copy, CopyPool::pieces_of(staged),
               [=](const Block& piece) { fill(piece.inside(chunk), staged.block(piece)); });
    filling_.push_back({&slot, to.block(chunk), {}});
  }
}

void Uploader::then(Continuation continuation) {
  if (is_idle()) return last_sent_ ? continuation(*last_sent_) : continuation({});
  filling_.back().then.push_back(std::move(continuation));
}

void Uploader::send_in_order(const cl::CommandQueue& queue, const DeviceMatrix& to, const Fill& fill) {
  for (const Block& chunk : split_by_bytes(to, StagingRing::kSlotBytes)) {
    StagingRing::Slot& slot = ring_.acquire();
    const HostMatrix staged = slot.holding(to.block(chunk));
    pool_.run_over(staged, [&](const Block& piece) { fill(piece.inside(chunk), staged.block(piece)); });
    ring_.send(queue, slot, to.block(chunk), unchecked_);
  }
}

void Uploader::send_until(const std::function<bool()>& enough) {
  while (!filling_.empty() && !enough()) {
    const Chunk chunk = std::move(filling_.front());
    filling_.pop_front();
    pool_.wait(chunk.slot->host_copy);
    ring_.send(*chunk.slot, chunk.to, unchecked_);
    const Command sent = last_sent_ = chunk.slot->transfer;
    for (const Continuation& continuation : chunk.then) continuation(*sent);
  }
}

void Uploader::send_all() {
  send_until([] { return false; });
}

void Uploader::cancel() noexcept {
  filling_.clear();
  ring_.reset();
}

}  // namespace blastoff
