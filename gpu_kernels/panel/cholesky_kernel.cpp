#include "gpu_kernels/panel/cholesky_kernel.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {

CholeskyKernel::CholeskyKernel(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, strip_program(device.info, precision, {embedded::cholesky_cl}), cache_dir) {
  // The known answer: factoring L L^H gives L back.
  TestBench bench(device, precision);
  const TestMatrix lower = bench.lower_factor();
  const DeviceMatrix a = bench.upload(lower * lower.adjoint());
  factor_block(bench.stream(), a);
  require_equal(bench.download(a).lower_triangle(), lower, 1e-4);
}

}  // namespace blastoff
