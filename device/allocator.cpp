#include "device/allocator.h"

namespace blastoff {
namespace {

constexpr std::size_t kMostBuffers = 256;

}  // namespace

// Takes the smallest spare buffer that is large enough.
bool Allocator::reuse_for(const MemoryPlan::Request& request) {
  Buffer* best = nullptr;
  for (Buffer& buffer : memory_.buffers_) {
    if (buffer.user == nullptr && buffer.bytes >= request.bytes && (best == nullptr || buffer.bytes < best->bytes))
      best = &buffer;
  }
  if (best == nullptr) return false;
  best->user = this;
  *request.address = {best->handle()};
  return true;
}

Index Allocator::bytes_held(bool by_others) const {
  Index bytes = 0;
  for (const Buffer& buffer : memory_.buffers_) bytes += is_others(buffer) == by_others ? buffer.bytes : 0;
  return bytes;
}

void Allocator::drop_all_but_others() {
  memory_.buffers_.remove_if([this](const Buffer& buffer) { return !is_others(buffer); });
}

void Allocator::allocate(const MemoryPlan& plan, Index limit_bytes) {
  planned_bytes_ = plan.total_bytes();
  std::vector<MemoryPlan::Request> requests = plan.requests();
  std::erase_if(requests, [](const MemoryPlan::Request& request) { return request.bytes == 0; });
  std::ranges::sort(requests, std::greater{}, &MemoryPlan::Request::bytes);

  give_back();
  const std::lock_guard turn(memory_.turn_);
  std::unique_lock lock(memory_.mutex_);
  const auto room = [this] { return memory_.cap_bytes_ - bytes_held(true); };
  memory_.given_back_.wait(lock, [&] { return planned_bytes_ <= room() || bytes_held(true) == 0; });

  std::vector<MemoryPlan::Request> unmet;
  for (const MemoryPlan::Request& request : requests) {
    if (!reuse_for(request)) unmet.push_back(request);
  }
  // Beside other lanes' calls, the spare buffers are likely to be wanted again at once.
  if (!unmet.empty() && bytes_held(true) == 0)
    memory_.buffers_.remove_if([](const Buffer& buffer) { return buffer.user == nullptr; });

  Index held_bytes = bytes_held(false);
  for (const MemoryPlan::Request& request : unmet) held_bytes += request.bytes;
  if (held_bytes > std::min(limit_bytes, room()) || memory_.buffers_.size() > kMostBuffers) {
    drop_all_but_others();
    unmet = requests;
  }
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
  const std::lock_guard lock(memory_.mutex_);
  drop_all_but_others();
  memory_.given_back_.notify_all();
}

}  // namespace blastoff
