#include "gpu_kernels/panel/ldl_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

ProgramText ldl_program(const DeviceInfo& device, Precision precision) {
  ProgramText text = strip_program(device, precision, {embedded::pivot_blocks_cl, embedded::ldl_cl});
  // A work-item of `unpack` has a whole row, so small work-groups spread L over more compute units.
  text.threads = std::min<Index>(text.threads, 128);
  return text;
}

}  // namespace

LdlKernels::LdlKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, ldl_program(device.info, precision), cache_dir) {
  check_known_answers(device, precision);
}

void LdlKernels::unpack(const Stream& stream, const DeviceMatrix& factors, const DeviceMatrix& l,
                        const Arrays& arrays) {
  // With its rows and columns reversed, an upper triangle is a lower one.
  const Index last = factors.rows - 1;
  const std::array<cl_long, 3> reversed{offset_of(factors) + last + last * factors.ld, -1, -factors.ld};
  unpack_.launch(stream, over(factors.rows), factors.origin.buffer, factors.lower ? strides_of(factors) : reversed,
                 as_int(factors.rows), cl_int{!factors.lower}, cl_int{factors.form == Form::hermitian},
                 arrays.links.origin.buffer, l.origin.buffer, arrays.blocks.origin.buffer,
                 arrays.order.origin.buffer);
}

void LdlKernels::permute_rows(const Stream& stream, const DeviceMatrix& theirs, const DeviceMatrix& ours,
                              const Arrays& arrays, bool restores) {
  const Index count = theirs.rows * theirs.cols;
  permute_rows_.launch(stream, over(count), theirs.origin.buffer, offset_of(theirs), ours.origin.buffer,
                       as_int(theirs.rows), count, arrays.order.origin.buffer, cl_int{restores});
}

void LdlKernels::divide(const Stream& stream, const DeviceMatrix& x, const DeviceMatrix& y, const Arrays& arrays) {
  const Index count = x.rows * x.cols;
  divide_.launch(stream, over(count), x.origin.buffer, y.origin.buffer, as_int(x.rows), count,
                 arrays.links.origin.buffer, arrays.blocks.origin.buffer);
}

void LdlKernels::permute_triangle(const Stream& stream, const DeviceMatrix& ours, const DeviceMatrix& theirs,
                                  const Arrays& arrays) {
  const Index count = ours.rows * ours.cols;
  permute_triangle_.launch(stream, over(count), ours.origin.buffer, theirs.origin.buffer, as_int(ours.rows), count,
                           arrays.order.origin.buffer, stored_side(theirs), cl_int{theirs.form == Form::hermitian});
}

// D has a block in its first two columns and ones after it. Step 2 has the only interchange, with the last row.
void LdlKernels::check_known_answers(const Device& device, Precision precision) {
  constexpr Index n = kTestOrder;
  constexpr double kTolerance = 1e-5;
  const auto origin_of = [](Index row) { return row == 2 ? n - 1 : row == n - 1 ? 2 : row; };
  std::vector<cl_int> links{1, 1, 0, 0, 2, n - 1};
  for (cl_int col = 3; col < n; ++col) links.insert(links.end(), 2, col);
  TestBench bench(device, precision);
  const Arrays arrays{bench.upload_words(links), bench.zeros(n, 2), bench.upload_words(std::vector<cl_int>(n))};
  const TestMatrix lower = bench.lower_factor();
  const TestMatrix factors(n, n, [&](Index row, Index col) { return row == 1 && col == 0 ? 3 : lower(row, col); });
  const TestMatrix p(n, n, [&](Index row, Index col) { return row == origin_of(col) ? 1 : 0; });
  const TestMatrix d(n, n, [](Index row, Index col) { return row == col ? 1 : row + col == 1 ? 3 : 0; });

  const DeviceMatrix l = bench.zeros(n, n);
  unpack(bench.stream(), bench.upload(factors).with_form(Form::hermitian, true), l, arrays);
  require_equal(bench.download(l), TestMatrix(n, n, [&](Index row, Index col) {
                  return row <= std::max<Index>(col, 1) ? 0 : factors(col < 2 ? origin_of(row) : row, col);
                }));

  // P inverse(D) P^T (P D X) = P X
  const TestMatrix x = bench.small_integers(n, 2, 1);
  const DeviceMatrix theirs = bench.upload(p * d * x);
  const DeviceMatrix ours = bench.zeros(n, 2);
  permute_rows(bench.stream(), theirs, ours, arrays, false);
  divide(bench.stream(), ours, ours, arrays);
  permute_rows(bench.stream(), theirs, ours, arrays, true);
  require_equal(bench.download(theirs), p * x, kTolerance);

  const TestMatrix hermitian = lower * lower.adjoint();
  permute_triangle(bench.stream(), bench.upload(hermitian), l.with_form(Form::hermitian, true), arrays);
  require_equal(bench.download(l), (p * hermitian * p.adjoint()).lower_triangle());
}

}  // namespace blastoff
