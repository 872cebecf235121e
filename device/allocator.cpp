#include "device/allocator.h"

#include <functional>

namespace blastoff {
namespace {

constexpr Index kMostBuffers = 256;

}  // namespace

// Takes the smallest spare buffer that is large enough.
bool Allocator::reuse_for(const MemoryPlan::Request& request) {
  Buffer* best = nullptr;
  for (Buffer& buffer : memory_.buffers_) {
    if (buffer.user == nullptr && buffer.kept_as == 0 && buffer.bytes >= request.bytes &&
        (best == nullptr || buffer.bytes < best->bytes))
      best = &buffer;
  }
  if (best == nullptr) return false;
  best->user = this;
  *request.address = {best->handle()};
  return true;
}

template <class Predicate>
Index Allocator::bytes_where(Predicate counts) const {
  Index bytes = 0;
  for (const Buffer& buffer : memory_.buffers_) bytes += counts(buffer) ? buffer.bytes : 0;
  return bytes;
}

// What neither another lane's call nor a held operand takes.
Index Allocator::room() const {
  return memory_.cap_bytes_ - bytes_where([this](const Buffer& buffer) {
           return is_others(buffer) || (buffer.user == this && buffer.kept_as != 0);
         });
}

void Allocator::drop_own_and_spare() {
  memory_.buffers_.remove_if([this](const Buffer& buffer) { return !is_others(buffer) && buffer.kept_as == 0; });
}

// Spare buffers go first, and then the kept operands that were used longest ago.
void Allocator::evict_for(Index bytes) {
  Index excess = bytes_where([](const Buffer&) { return true; }) + bytes - memory_.cap_bytes_;
  for (const bool is_kept : {false, true}) {
    memory_.buffers_.remove_if([&](const Buffer& buffer) {
      const bool goes = excess > 0 && buffer.user == nullptr && (buffer.kept_as != 0) == is_kept;
      if (goes) excess -= buffer.bytes;
      return goes;
    });
  }
}

void Allocator::allocate(const MemoryPlan& plan, Index limit_bytes) {
  planned_bytes_ = plan.total_bytes();
  std::vector<MemoryPlan::Request> requests = plan.requests();
  std::erase_if(requests, [](const MemoryPlan::Request& request) { return request.bytes == 0; });
  std::ranges::sort(requests, std::greater{}, &MemoryPlan::Request::bytes);

  // The lane whose turn it is may be waiting for the operands that this lane holds.
  std::unique_lock turn(memory_.turn_, std::defer_lock);
  std::unique_lock lock(memory_.mutex_);
  const auto is_ordinary = [this](const Buffer& buffer) { return !is_others(buffer) && buffer.kept_as == 0; };
  for (Buffer& buffer : memory_.buffers_) {
    if (is_ordinary(buffer)) buffer.user = nullptr;
  }
  memory_.given_back_.notify_all();
  if (bytes_where([this](const Buffer& buffer) { return buffer.user == this; }) == 0) {
    lock.unlock();
    turn.lock();
    lock.lock();
  }
  const auto is_alone = [this] { return bytes_where(std::bind_front(&Allocator::is_others, this)) == 0; };
  memory_.given_back_.wait(lock, [&] { return planned_bytes_ <= room() || is_alone(); });

  std::vector<MemoryPlan::Request> unmet;
  Index unmet_bytes = 0;
  for (const MemoryPlan::Request& request : requests) {
    if (reuse_for(request)) continue;
    unmet.push_back(request);
    unmet_bytes += request.bytes;
  }
  // Beside other lanes' calls, the spare buffers are likely to be wanted again at once.
  if (!unmet.empty() && is_alone())
    memory_.buffers_.remove_if([](const Buffer& buffer) { return buffer.user == nullptr && buffer.kept_as == 0; });
  if (bytes_where(is_ordinary) + unmet_bytes > std::min(limit_bytes, room()) ||
      std::ranges::count_if(memory_.buffers_, is_ordinary) > kMostBuffers) {
    drop_own_and_spare();
    unmet = requests;
    unmet_bytes = planned_bytes_;
  }
  evict_for(unmet_bytes);
  for (const auto& [address, bytes] : unmet) {
    cl::Buffer handle(memory_.context_, CL_MEM_READ_WRITE, static_cast<std::size_t>(bytes));
    *address = {memory_.buffers_.emplace_back(Buffer{std::move(handle), bytes, this}).handle()};
  }
}

void Allocator::give_back() {
  const std::lock_guard lock(memory_.mutex_);
  for (Buffer& buffer : memory_.buffers_) {
    if (buffer.user == this) buffer.user = nullptr;
  }
  memory_.given_back_.notify_all();
}

void Allocator::release() {
  std::unique_lock lock(memory_.mutex_);
  drop_own_and_spare();
  lock.unlock();
  give_back();
}

std::optional<DeviceAddress> Allocator::hold(std::uint64_t key) {
  const std::lock_guard lock(memory_.mutex_);
  std::list<Buffer>& buffers = memory_.buffers_;
  const auto buffer = std::ranges::find(buffers, key, &Buffer::kept_as);
  if (buffer == buffers.end()) return {};
  buffers.splice(buffers.end(), buffers, buffer);
  buffer->user = this;
  return DeviceAddress{buffer->handle()};
}

std::optional<DeviceAddress> Allocator::hold_new(std::uint64_t key, Index bytes) {
  const std::lock_guard lock(memory_.mutex_);
  if (bytes > room()) return {};
  evict_for(bytes);
  cl::Buffer handle(memory_.context_, CL_MEM_READ_WRITE, static_cast<std::size_t>(bytes));
  return DeviceAddress{memory_.buffers_.emplace_back(Buffer{std::move(handle), bytes, this, key}).handle()};
}

Index Allocator::held_bytes() const {
  const std::lock_guard lock(memory_.mutex_);
  return bytes_where([this](const Buffer& buffer) { return buffer.user == this && buffer.kept_as != 0; });
}

void Allocator::evict(std::uint64_t key) {
  const std::lock_guard lock(memory_.mutex_);
  memory_.buffers_.remove_if([key](const Buffer& buffer) { return buffer.kept_as == key; });
  memory_.given_back_.notify_all();
}

}  // namespace blastoff
