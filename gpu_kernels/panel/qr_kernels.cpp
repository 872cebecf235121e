#include "gpu_kernels/panel/qr_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {

QrKernels::QrKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, strip_program(device.info, precision, {embedded::householder_cl, embedded::qr_cl}),
               cache_dir) {
  // The known answer: R^H R = A^H A.
  TestBench bench(device, precision);
  const TestMatrix given = bench.small_integers(4 * kTestOrder, kTestOrder, 0);
  const DeviceMatrix a = bench.upload(given);
  const DeviceAddress tau = bench.zeros(kTestOrder, 1).origin;
  factor_panel(bench.stream(), a, {0, kTestOrder}, tau, bench.zeros(kStrip, kStrip).origin);
  const TestMatrix r_adjoint = bench.download(a).adjoint().lower_triangle();
  require_equal(r_adjoint * r_adjoint.adjoint(), given.adjoint() * given, 0.05);
}

void QrKernels::factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress tau,
                             DeviceAddress scratch) {
  for (const Range strip : split(cols.size, kStrip)) {
    const cl_int first = as_int(cols.begin + strip.begin);
    factor_strip_.launch(strip.begin == 0 ? stream : stream.in_order(), {1}, a.origin.buffer, a.ld, as_int(a.rows),
                         first, as_int(strip.size), tau.buffer, scratch.buffer);
    if (strip.end() == cols.size) return;
    update_panel_.launch(stream.in_order(), {cols.size - strip.end()}, a.origin.buffer, a.ld, as_int(a.rows), first,
                         tau.buffer, scratch.buffer);
  }
}

void QrKernels::unpack(const Stream& stream, const DeviceMatrix& stored, const DeviceMatrix& tau, DeviceAddress v) {
  unpack_.launch(stream, {stored.cols}, stored.origin.buffer, offset_of(stored), stored.ld, as_int(stored.rows),
                 tau.origin.buffer, offset_of(tau), v.buffer);
}

void QrKernels::set_diagonal(const Stream& stream, DeviceAddress overlaps, const DeviceMatrix& tau) {
  set_diagonal_.launch(stream, {1}, overlaps.buffer, as_int(tau.rows), tau.origin.buffer, offset_of(tau));
}

}  // namespace blastoff
