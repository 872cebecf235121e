#include "device/uploader.h"

namespace blastoff {

// The device reads slowly from a core's private cache and quickly from the shared one. Only a long stream has
// enough behind each slot to push it from the one to the other, and so to gain by sparing the memory bus.
void Uploader::expect(Index total_bytes) {
  constexpr Index kLongStream = Index{192} << 20;
  stores_ = total_bytes >= kLongStream ? Stores::cached : Stores::past_cache;
}

void Uploader::push(const DeviceMatrix& to, const Fill& fill) {
  for (const Block& chunk : split_by_bytes(to, StagingRing::kSlotBytes)) {
    send_until(
        [this] { return filling_.size() < StagingRing::kLookAhead && !filling_.front().slot->host_copy.done(); });
    StagingRing::Slot& slot = ring_.acquire();
    const HostMatrix staged = slot.holding(to.block(chunk));
    pool_.post(slot.host_copy, CopyPool::pieces_of(staged), [=, stores = stores_](const Block& piece) {
      fill(piece.inside(chunk), staged.block(piece), stores);
    });
    filling_.push_back({&slot, to.block(chunk), {}});
  }
}

void Uploader::push(const HostMatrix& from, const DeviceMatrix& to, Scalar factor) {
  const Scalar stored_factor = from.conjugated ? std::conj(factor) : factor;
  push(to.as_stored(),
       [stored_factor, user = from.as_stored()](const Block& block, const HostMatrix& staged, Stores stores) {
         gather(user.block(block), staged, stored_factor == 1.0 ? stores : Stores::cached);
         scale(stored_factor, staged);
       });
}

void Uploader::send_until(const std::function<bool()>& enough) {
  while (!filling_.empty() && !enough()) {
    const Chunk chunk = std::move(filling_.front());
    filling_.pop_front();
    pool_.wait(chunk.slot->host_copy);
    ring_.send(*chunk.slot, chunk.to);
    if (chunk.then) chunk.then(chunk.slot->transfer);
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
