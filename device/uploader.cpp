#include "device/uploader.h"

namespace blastoff {

// The device reads slowly from a core's private cache and quickly from the shared one. Only a long stream has
// enough behind each slot to push it from the one to the other, and so to gain by sparing the memory bus.
void Uploader::expect(Index total_bytes) {
  constexpr Index kLongStream = Index{192} << 20;
  stores_ = total_bytes >= kLongStream ? Stores::cached : Stores::past_cache;
}

void Uploader::push(const HostMatrix& from, const DeviceMatrix& to, Continuation then) {
  for (const Block& chunk : split_by_bytes(from.as_stored(), StagingRing::kSlotBytes)) {
    send_until(
        [this] { return filling_.size() < StagingRing::kLookAhead && !filling_.front().slot->host_copy.done(); });
    StagingRing::Slot& slot = ring_.acquire();
    const HostMatrix user = from.as_stored().block(chunk);
    const HostMatrix staged = user.copy_at(slot.memory);
    pool_.post(slot.host_copy, CopyPool::pieces_of(user), [=, stores = stores_](const Block& piece) {
      gather(user.block(piece), staged.block(piece), stores);
    });
    filling_.push_back({&slot, to.as_stored().block(chunk), {}});
  }
  filling_.back().then = std::move(then);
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
