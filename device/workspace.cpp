#include "device/workspace.h"

#include <numeric>

namespace blastoff {

bool MemoryLimits::allow(const std::vector<Index>& sizes) const {
  return std::reduce(sizes.begin(), sizes.end()) <= total_bytes &&
         *std::max_element(sizes.begin(), sizes.end()) <= buffer_bytes;
}

std::vector<DeviceAddress> Workspace::reserve(const std::vector<Index>& sizes, Index limit_bytes) {
  reserved_bytes_ = std::reduce(sizes.begin(), sizes.end());
  buffers_.resize(sizes.size());
  Index bytes_if_kept = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) bytes_if_kept += std::max(buffers_[i].bytes, sizes[i]);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (buffers_[i].bytes < sizes[i] || bytes_if_kept > limit_bytes) buffers_[i] = {};
  }

  std::vector<DeviceAddress> addresses;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (buffers_[i].bytes < sizes[i]) {
      buffers_[i] = {cl::Buffer(context_, CL_MEM_READ_WRITE, static_cast<std::size_t>(sizes[i])), sizes[i]};
    }
    addresses.push_back({buffers_[i].handle(), 0});
  }
  return addresses;
}

}  // namespace blastoff
