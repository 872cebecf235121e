#include "gpu_kernels/vector/row_sum_kernel.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {

RowSumKernel::RowSumKernel(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, element_program(device.info, precision, {embedded::strips_cl, embedded::row_sums_cl}),
               cache_dir) {
  // The known answer: the sums are the product of the triangle's moduli with ones.
  TestBench bench(device, precision);
  const TestMatrix full = bench.small_integers(kTestOrder, kTestOrder, 1);
  const TestMatrix moduli(kTestOrder, kTestOrder, [&](Index row, Index col) { return std::abs(full(row, col)); });
  const TestMatrix ones(kTestOrder, 1, [](Index, Index) { return 1; });
  const DeviceMatrix sums = bench.zeros(kTestOrder, 1);
  sum_rows(bench.stream(), bench.upload(full).with_form(Form::triangular, true), sums);
  require_equal(bench.download(sums), moduli.lower_triangle() * ones, 1e-3);
}

}  // namespace blastoff
