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
};

// The buffers that a call needs. Each is declared with the place that gets its address, which must not move until
// the plan has been allocated.
class MemoryPlan {
 public:
  struct Request {
    DeviceAddress* address;
    Index bytes;
  };

  void add(DeviceAddress& address, Index bytes) { requests_.push_back({&address, bytes}); }
  // Makes `matrix` a column-major matrix without gaps, at the start of a buffer.
  void add(DeviceMatrix& matrix, Precision precision, Index rows, Index cols) {
    matrix = gapless({}, precision, rows, cols);
    add(matrix.origin, matrix.bytes());
  }

  const std::vector<Request>& requests() const { return requests_; }
  Index total_bytes() const;
  bool fits(const MemoryLimits& limits) const;

 private:
  std::vector<Request> requests_;
};

// All of a device's memory. A call's buffers are kept for later calls, because making one can take milliseconds.
class Allocator {
 public:
  explicit Allocator(cl::Context context) : context_(std::move(context)) {}

  // Earlier addresses become invalid. If the plan fits `limit_bytes`, no more than that is ever held.
  void allocate(const MemoryPlan& plan, Index limit_bytes);
  Index planned_bytes() const { return planned_bytes_; }
  void release() { buffers_.clear(); }

 private:
  struct Buffer {
    cl::Buffer handle;
    Index bytes = 0;
    bool is_taken = false;
  };
  bool reuse_for(const MemoryPlan::Request& request);

  cl::Context context_;
  std::vector<Buffer> buffers_;
  Index planned_bytes_ = 0;
};

}  // namespace blastoff
