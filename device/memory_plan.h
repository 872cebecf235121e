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

  void omit(const DeviceAddress& address) {
    std::erase_if(requests_, [&](const Request& request) { return request.address == &address; });
  }

  const std::vector<Request>& requests() const { return requests_; }
  Index total_bytes() const {
    Index total = 0;
    for (const Request& request : requests_) total += request.bytes;
    return total;
  }
  bool fits(const MemoryLimits& limits) const {
    const auto fits_a_buffer = [&](const Request& request) { return request.bytes <= limits.buffer_bytes; };
    return total_bytes() <= limits.total_bytes && std::ranges::all_of(requests_, fits_a_buffer);
  }

 private:
  std::vector<Request> requests_;
};

}  // namespace blastoff
