// A driver may build a kernel and then run it wrongly, so a launcher first gives its kernels a small problem with a
// known answer. Each check is beside its launcher, and this file has what the checks share.
#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Two whole strips and a ragged end.
inline constexpr Index kTestOrder = 2 * kStrip + 3;

// A column-major matrix on the host, in which a check works out its answer.
struct TestMatrix {
  TestMatrix(Index row_count, Index col_count, const std::function<Scalar(Index row, Index col)>& element);

  Scalar operator()(Index row, Index col) const { return elements.data()[row + col * rows]; }
  TestMatrix operator*(const TestMatrix& right) const;
  TestMatrix adjoint() const;
  TestMatrix lower_triangle() const;

  Index rows;
  Index cols;
  std::vector<Scalar> elements;
};

// Both throw if the answer is wrong. A matrix `got` may be larger than `expected`, and its leading block counts.
void require_equal(Scalar got, Scalar expected, double tolerance);
void require_equal(const TestMatrix& got, const TestMatrix& expected, double tolerance = 0);

// The inputs, device memory and queue of one check.
class TestBench {
 public:
  TestBench(const Device& device, Precision precision) : device_(device), precision_(precision) {}
  TestBench(const TestBench&) = delete;
  TestBench& operator=(const TestBench&) = delete;
  ~TestBench();

  // The products and sums of these integers are exact in any order.
  TestMatrix small_integers(Index rows, Index cols, Index seed, Index largest_part = 4) const;
  // A unit lower trapezoid of kTestOrder columns. The largest element in each column is on the diagonal.
  TestMatrix lower_factor(Index rows = kTestOrder) const;

  Stream stream() { return {device_.compute_queues.front(), {}, &unchecked_}; }
  DeviceAddress zeros(Index bytes);
  DeviceMatrix zeros(Index rows, Index cols);
  DeviceMatrix upload(const TestMatrix& matrix);
  DeviceMatrix upload_words(std::vector<cl_int> words) {
    return words_at(copy_of(words.data(), std::ssize(words) * Index{sizeof(cl_int)}), std::ssize(words));
  }
  // Throws if a command failed, which is a fault of the device and not a wrong answer.
  TestMatrix download(const DeviceMatrix& gapless);

 private:
  DeviceAddress copy_of(void* memory, Index bytes);

  const Device& device_;
  Precision precision_;
  UncheckedCommands unchecked_;
  std::vector<cl::Buffer> buffers_;
};

}  // namespace blastoff
