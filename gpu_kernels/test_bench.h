#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Memory and a queue for checking kernels against known answers. A driver may build what it then runs wrongly.
class TestBench {
 public:
  explicit TestBench(const Device& device) : device_(device) {}
  TestBench(const TestBench&) = delete;
  TestBench& operator=(const TestBench&) = delete;
  ~TestBench();

  Stream stream() { return {device_.compute_queues.front(), {}, &ledger_}; }
  DeviceAddress zeros(Index bytes);
  DeviceMatrix matrix(Precision precision, Index rows, Index cols,
                      const std::function<Scalar(Index, Index)>& element);
  // Column by column. Throws if a command failed, which is a fault of the device and not a wrong answer.
  std::vector<Scalar> read(const DeviceMatrix& gapless);

 private:
  DeviceAddress copy_of(std::vector<Scalar>& memory, Index bytes);

  const Device& device_;
  Ledger ledger_;
  std::vector<cl::Buffer> buffers_;
};

}  // namespace blastoff
