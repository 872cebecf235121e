#pragma once

#include "routines/lapack/driver.h"

namespace blastoff {

// If every output needs all of an input, the CPU cannot take over midway. Where an output overwrites such an input,
// a copy is kept to start again from.
class SavedInput {
 public:
  // The copy goes in `workspace` if that is large enough.
  void save(const HostMatrix& a, const HostMatrix& workspace, CopyPool& pool);
  // Saves the matrix, and then downloads `result` over it. Both are column-major.
  void overwrite(Run& run, const HostMatrix& matrix, const DeviceMatrix& result) {
    save(matrix, {}, run.device.pool);
    run.download(Download::copying(result, matrix));
  }
  void restore() const noexcept {
    if (copy_) merge(1, *copy_, 0, input_);
  }

 private:
  HostMatrix input_;
  std::optional<HostMatrix> copy_;
  std::unique_ptr<std::byte[]> own_memory_;
};

}  // namespace blastoff
