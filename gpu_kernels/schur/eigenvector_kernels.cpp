#include "gpu_kernels/schur/eigenvector_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

// There is one work-item for each vector, so only small groups reach every compute unit.
constexpr Index kMostEigenvectorThreads = 64;

ProgramText eigenvector_program(const DeviceInfo& device, Precision precision) {
  ProgramText text = strip_program(device, complex_of(precision),
                                   {embedded::householder_cl, embedded::pivots_cl, embedded::eigenvectors_cl});
  text.threads = std::min(text.threads, kMostEigenvectorThreads);
  return text.define("IS_REAL", is_complex(precision) ? 0 : 1).define("ROWS", EigenvectorKernels::kMostRows);
}

}  // namespace

EigenvectorKernels::EigenvectorKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, eigenvector_program(device.info, precision), cache_dir) {
  // The known answer: T X = X D, where D has the diagonal blocks of T. In a real T, one has the values 5 +- 2i.
  constexpr Index n = kTestOrder;
  constexpr Index kPairAt = 5;
  TestBench bench(device, precision);
  const auto is_in_pair = [&](Index i) { return !is_complex(precision) && (i == kPairAt || i == kPairAt + 1); };
  const TestMatrix blocks(n, n, [&](Index row, Index col) {
    if (is_in_pair(row) && is_in_pair(col)) return static_cast<double>(row == col ? kPairAt : 2 * (col - row));
    return static_cast<double>(row == col ? row : 0);
  });
  const TestMatrix integers = bench.small_integers(n, n, 0);
  const TestMatrix given(n, n, [&](Index row, Index col) {
    return row < col && blocks(row, col) == 0.0 ? integers(row, col) : blocks(row, col);
  });
  const DeviceMatrix form = bench.upload(given);
  const DeviceMatrix vectors = bench.zeros(n, n);
  solve_rows(bench.stream(), form, {0, n}, vectors.origin);
  normalize(bench.stream(), form, bench.zeros(n, 1).origin, 1, vectors.origin, bench.zeros(n, 1).origin);

  const TestMatrix x = bench.download(vectors);
  require_equal(given * x, x * blocks, 0.001);
  require_equal((x.adjoint() * x)(n - 1, n - 1), 1, 0.001);
}

void EigenvectorKernels::solve_rows(const Stream& stream, const DeviceMatrix& form, Range rows,
                                    DeviceAddress vectors) {
  solve_rows_.launch(stream, {divide_up(form.cols - rows.begin, program_.threads)}, form.origin.buffer,
                     offset_of(form), form.ld, as_int(form.rows), as_int(rows.begin), as_int(rows.end()),
                     vectors.buffer);
}

void EigenvectorKernels::normalize(const Stream& stream, const DeviceMatrix& form, DeviceAddress exponents,
                                   int sign, DeviceAddress vectors, DeviceAddress norms) {
  normalize_.launch(stream, {form.cols}, form.origin.buffer, offset_of(form), form.ld, as_int(form.rows),
                    exponents.buffer, cl_int{sign}, vectors.buffer, norms.buffer);
}

}  // namespace blastoff
