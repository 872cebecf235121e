#include "gpu_kernels/panel/hessenberg_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {

HessenbergKernels::HessenbergKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device,
               strip_program(device.info, precision, {embedded::householder_cl, embedded::hessenberg_cl})
                   .define("PANEL", kPanelWidth),
               cache_dir) {
  // The known answer: the first columns of A Q are those of Q H.
  constexpr Index n = kTestOrder;
  constexpr Index kReduced = n - 1;
  TestBench bench(device, precision);
  const TestMatrix given = bench.small_integers(n, n, 0);
  const Buffers buffers{bench.upload(given),
                        bench.upload(given.adjoint()),
                        bench.zeros(n, kReduced),
                        bench.zeros(n, kReduced),
                        bench.zeros(kPanelWidth, kPanelWidth + 1),
                        bench.zeros(n, 1)};
  balance(bench.stream(), buffers.a, bench.zeros(n, 1).origin);
  reduce_panel(bench.stream(), buffers, {0, kReduced}, n);

  const TestMatrix reduced = bench.download(buffers.a);
  const TestMatrix v = bench.download(buffers.v);
  const TestMatrix all_of_t = bench.download(buffers.t);
  const TestMatrix product = v * TestMatrix(kReduced, kReduced, std::cref(all_of_t)) * v.adjoint();
  const TestMatrix q(n, n, [&](Index row, Index col) { return (row == col ? 1.0 : 0.0) - product(row, col); });
  const TestMatrix h(n, kReduced, [&](Index row, Index col) { return row <= col + 1 ? reduced(row, col) : 0; });
  require_equal(given * q, q * h, 0.01);
}

void HessenbergKernels::balance(const Stream& stream, const DeviceMatrix& a, DeviceAddress exponents) {
  balance_.launch(stream, {a.cols}, a.origin.buffer, as_int(a.rows), exponents.buffer);
}

void HessenbergKernels::reduce_panel(const Stream& stream, const Buffers& buffers, Range cols, Index end) {
  const auto& [a, adjoint, v, y, t, tau] = buffers;
  for (Index count = 0;; ++count) {
    reduce_column_.launch(count == 0 ? stream : stream.in_order(), {1}, a.origin.buffer, as_int(a.rows),
                          as_int(end), as_int(cols.begin), as_int(count), as_int(cols.size), v.origin.buffer,
                          y.origin.buffer, t.origin.buffer, tau.origin.buffer);
    if (count == cols.size) return;
    multiply_by_reflector_.launch(stream.in_order(), {divide_up(end, kStrip)}, adjoint.origin.buffer,
                                  as_int(a.rows), as_int(end), as_int(cols.begin + count + 1), as_int(count),
                                  v.origin.buffer, y.origin.buffer);
  }
}

}  // namespace blastoff
