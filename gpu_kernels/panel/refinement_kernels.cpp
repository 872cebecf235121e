#include "gpu_kernels/panel/refinement_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {

RefinementKernels::RefinementKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, strip_program(device.info, precision, {embedded::pivots_cl, embedded::refinement_cl}),
               cache_dir) {
  // The known answer: the sizes of A + A, where the second has been in single precision.
  TestBench bench(device, precision);
  const TestMatrix given = bench.small_integers(4 * kTestOrder, kTestOrder, 0);
  const DeviceMatrix a = bench.upload(given);
  const DeviceAddress single = bench.zeros(a.bytes());
  const DeviceMatrix sizes = bench.zeros(2 / reals_per_element(precision), kTestOrder);
  narrow(bench.stream(), a, single);
  add_widened(bench.stream(), single, a);
  measure_columns(bench.stream(), a, sizes.origin);

  const TestMatrix found = bench.download(sizes);
  for (Index col = 0; col < kTestOrder; ++col) {
    ColumnSizes expected{};
    for (Index row = 0; row < given.rows; ++row) {
      const Scalar element = 2.0 * given(row, col);
      expected.sum += std::abs(element);
      expected.largest = std::max(expected.largest, std::abs(element.real()) + std::abs(element.imag()));
    }
    require_equal(found(0, col).real(), expected.sum, 1e-9);
    require_equal(is_complex(precision) ? found(0, col).imag() : found(1, col), expected.largest, 0);
  }
}

void RefinementKernels::narrow(const Stream& stream, const DeviceMatrix& from, DeviceAddress single) {
  narrow_.launch(stream, {from.cols}, from.origin.buffer, as_int(from.rows), single.buffer);
}

void RefinementKernels::add_widened(const Stream& stream, DeviceAddress single, const DeviceMatrix& to) {
  add_widened_.launch(stream, {to.cols}, single.buffer, as_int(to.rows), to.origin.buffer);
}

void RefinementKernels::measure_columns(const Stream& stream, const DeviceMatrix& matrix, DeviceAddress sizes) {
  measure_columns_.launch(stream, {matrix.cols}, matrix.origin.buffer, strides_of(matrix), as_int(matrix.rows),
                          sizes.buffer);
}

}  // namespace blastoff
