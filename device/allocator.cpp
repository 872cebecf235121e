#include "device/allocator.h"

namespace blastoff {

Index MemoryPlan::total_bytes() const {
  Index total = 0;
  for (const Request& request : requests_) total += request.bytes;
  return total;
}

bool MemoryPlan::fits(const MemoryLimits& limits) const {
  return total_bytes() <= limits.total_bytes && std::ranges::all_of(requests_, [&](const Request& request) {
           return request.bytes <= limits.buffer_bytes;
         });
}

// Takes the smallest free buffer that is large enough.
bool Allocator::reuse_for(const MemoryPlan::Request& request) {
  Buffer* best = nullptr;
  for (Buffer& buffer : buffers_) {
    if (!buffer.is_taken && buffer.bytes >= request.bytes && (best == nullptr || buffer.bytes < best->bytes))
      best = &buffer;
  }
  if (best == nullptr) return false;
  best->is_taken = true;
  *request.address = {best->handle()};
  return true;
}

void Allocator::allocate(const MemoryPlan& plan, Index limit_bytes) {
  planned_bytes_ = plan.total_bytes();
  std::vector<MemoryPlan::Request> requests = plan.requests();
  std::erase_if(requests, [](const MemoryPlan::Request& request) { return request.bytes == 0; });
  std::ranges::sort(requests, std::greater{}, &MemoryPlan::Request::bytes);
  for (Buffer& buffer : buffers_) buffer.is_taken = false;

  std::vector<MemoryPlan::Request> unmet;
  for (const MemoryPlan::Request& request : requests) {
    if (!reuse_for(request)) unmet.push_back(request);
  }
  if (!unmet.empty()) std::erase_if(buffers_, [](const Buffer& buffer) { return !buffer.is_taken; });

  Index held_bytes = 0;
  for (const Buffer& buffer : buffers_) held_bytes += buffer.bytes;
  for (const MemoryPlan::Request& request : unmet) held_bytes += request.bytes;
  if (held_bytes > limit_bytes) {
    release();
    unmet = requests;
  }
  buffers_.reserve(buffers_.size() + unmet.size());
  for (const auto& [address, bytes] : unmet) {
    buffers_.push_back({cl::Buffer(context_, CL_MEM_READ_WRITE, static_cast<std::size_t>(bytes)), bytes, true});
    *address = {buffers_.back().handle()};
  }
}

}  // namespace blastoff
