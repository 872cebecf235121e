#pragma once

#include "host/allocating.h"
#include "steps/device_blas.h"
#include "steps/divide_and_conquer/merge_tree.h"

namespace blastoff {

// The matrix products of divide and conquer. The copy threads write each merge's vectors straight into the upload
// ring, so the host never holds a large matrix.
class TreeProducts {
 public:
  // `buffers` are three real squares of the tree's size.
  TreeProducts(Uploader& uploader, Resident& resident, Precision precision, const DeviceAddress* buffers)
      : uploader_(uploader), resident_(resident), precision_(precision), buffers_(buffers) {}

  // The result is valid until the next call.
  DeviceMatrix vectors(const MergeTree& root, Side side);

 private:
  DeviceMatrix build(const MergeTree& node, Side side, std::size_t buffer);
  DeviceMatrix square(std::size_t buffer, Range part) const;
  void upload(const DeviceMatrix& to, const Uploader::Fill& fill);

  Uploader& uploader_;
  Resident& resident_;
  Precision precision_;
  const DeviceAddress* buffers_;
  Index size_ = 0;
  Allocating allocating_;
};

}  // namespace blastoff
