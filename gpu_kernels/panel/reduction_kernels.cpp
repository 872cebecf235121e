#include "gpu_kernels/panel/reduction_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

constexpr Index kCopyTile = 32;

Index rows_per_group(Index threads) { return std::clamp<Index>(threads / 4, 1, 32); }

ProgramText reduction_program(const DeviceInfo& device, Precision precision) {
  ProgramText text = strip_program(device, precision, {embedded::householder_cl, embedded::reduction_cl});
  return text.define("ROWS", rows_per_group(text.threads)).define("SIDE", kCopyTile);
}

}  // namespace

ReductionKernels::ReductionKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, reduction_program(device.info, precision), cache_dir) {
  // The known answer: a tridiagonal form has the trace and the Frobenius norm of its matrix.
  constexpr Index n = kTestOrder;
  enum Column { kEvenX, kOddX, kDots, kBeta, kTau, kDiagonal, kColumns };
  TestBench bench(device, precision);
  const TestMatrix given = bench.lower_factor() * bench.lower_factor().adjoint();
  const DeviceMatrix m = bench.zeros(n, n);
  const DeviceAddress p = bench.zeros(n, 2 * n).origin;
  const DeviceAddress q = bench.zeros(n, 2 * n).origin;
  const DeviceMatrix vectors = bench.zeros(3 * n, kColumns);
  const auto column = [&](Index col) { return vectors.block({{0, n}, {col, 1}}); };
  copy(bench.stream(), bench.upload(given).with_form(Form::hermitian, true), m);
  start(bench.stream(), m, 1, column(kEvenX), column(kDiagonal));
  for (Index j = 0; j + 1 < n; ++j) {
    step(bench.stream(), {m, m.origin, p, q, 2 * j, j, j + 1, column(j % 2), column((j + 1) % 2), column(kDots),
                          column(kBeta), column(kTau), column(kDiagonal)});
  }

  const TestMatrix found = bench.download(vectors);
  const TestMatrix square = given * given;
  Scalar trace_error = 0;
  Scalar norm_error = 0;
  for (Index i = 0; i < n; ++i) {
    trace_error += found(i, kDiagonal) - given(i, i);
    norm_error += std::norm(found(i, kDiagonal)) + 2 * std::norm(found(i, kBeta)) - square(i, i);
  }
  require_equal(trace_error, 0, 0.01);
  require_equal(norm_error, 0, 0.01);
}

void ReductionKernels::start(const Stream& stream, const DeviceMatrix& m, Index top, const DeviceMatrix& x,
                             const DeviceMatrix& diagonal) {
  start_.launch(stream, {1}, m.origin.buffer, as_int(m.rows), as_int(top), x.origin.buffer, offset_of(x),
                offset_of(diagonal));
}

void ReductionKernels::step(const Stream& stream, const Step& step) {
  const auto& [m, adjoint, p, q, count, j, top, x, next, dots, beta, tau, diagonal] = step;
  const Index n = m.rows;
  column_dots_.launch(stream, {std::max<Index>(1, divide_up(n + count - j - 1, kStrip))}, m.origin.buffer,
                      as_int(n), p.buffer, as_int(count), as_int(j), as_int(top), x.origin.buffer, offset_of(x),
                      offset_of(next), offset_of(dots));
  reflect_.launch(stream.in_order(), {divide_up(n - j, rows_per_group(reflect_.threads))}, m.origin.buffer,
                  adjoint.buffer, as_int(n), p.buffer, q.buffer, as_int(count), as_int(j), as_int(top),
                  cl_int{adjoint.buffer == m.origin.buffer}, x.origin.buffer, offset_of(x), offset_of(next),
                  offset_of(dots), offset_of(beta), offset_of(tau), offset_of(diagonal));
}

void ReductionKernels::copy(const Stream& stream, const DeviceMatrix& from, const DeviceMatrix& to,
                            const Gather& gather, int exponent) {
  std::array<cl_long, 3> strides = strides_of(from);
  for (cl_long& stride : strides) stride *= reals_per_element(from.precision);
  copy_.launch(stream, {divide_up(to.rows, kCopyTile) * divide_up(to.cols, kCopyTile)}, from.origin.buffer, strides,
               cl_int{is_complex(from.precision)}, cl_int{from.conjugated},
               from.is_structured() ? stored_side(from) : 0, cl_int{from.form == Form::hermitian}, cl_int{exponent},
               gather.rows.buffer, gather.cols.buffer, to.origin.buffer, offset_of(to), to.ld, to.rows, to.cols);
}

}  // namespace blastoff
