#pragma once

#include <vector>

#include "device/opencl.h"

namespace blastoff {

struct MemoryLimits {
  Index total_bytes = 0;
  Index buffer_bytes = 0;
  Index least_panel_bytes = 1;  // A panel that moves less does not repay its launches.
  // With this many multiplications for each real number uploaded, an H100 is about as fast as its link.
  Index terms_outlasting_upload = 4096;

  bool allow(const std::vector<Index>& sizes) const;
};

// The device memory of the call in progress, kept for the next call to reuse.
class Workspace {
 public:
  explicit Workspace(cl::Context context) : context_(std::move(context)) {}

  // One buffer for each size. Earlier addresses become invalid. At no time is more than `limit_bytes` held,
  // provided that the sizes add up to no more.
  std::vector<DeviceAddress> reserve(const std::vector<Index>& sizes, Index limit_bytes);
  Index reserved_bytes() const { return reserved_bytes_; }
  void release() { buffers_.clear(); }

 private:
  struct Buffer {
    cl::Buffer handle;
    Index bytes = 0;
  };

  cl::Context context_;
  std::vector<Buffer> buffers_;
  Index reserved_bytes_ = 0;
};

}  // namespace blastoff
