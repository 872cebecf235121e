#include "gpu_kernels/panel/pivoted_qr_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

// A group waits for two sums in each column, and others on its compute unit use the memory meanwhile.
constexpr Index kPivotingGroupsPerUnit = 4;
constexpr Index kMostPivotingThreads = 256;

ProgramText pivoted_qr_program(const DeviceInfo& device, Precision precision) {
  ProgramText text =
      strip_program(device, precision, {embedded::householder_cl, embedded::pivots_cl, embedded::pivoted_qr_cl});
  text.threads = std::min(text.threads, kMostPivotingThreads);
  return text;
}

// The sum of the fourth powers of the singular values.
Scalar fourth_moment(const TestMatrix& matrix) {
  double sum = 0;
  for (const Scalar element : (matrix.adjoint() * matrix).elements) sum += std::norm(element);
  return sum;
}

}  // namespace

PivotedQrKernels::PivotedQrKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : most_groups_(kPivotingGroupsPerUnit * device.info.compute_units),
      program_(device, pivoted_qr_program(device.info, precision), cache_dir) {
  // The known answer: R has the singular values of A, and its diagonal does not increase.
  TestBench bench(device, precision);
  const TestMatrix given = bench.small_integers(4 * kTestOrder, kTestOrder, 0);
  const DeviceMatrix factors = bench.zeros(given.rows, given.cols);
  const auto buffer = [&] { return bench.zeros(kTestOrder * kScratchPerColumn); };
  factor(bench.stream(), bench.upload(given), 0, factors.origin, buffer(), buffer(),
         {buffer(), buffer(), buffer()});
  const TestMatrix r = bench.download(factors).adjoint().lower_triangle().adjoint();
  require_equal(fourth_moment(r) / fourth_moment(given), 1, 1e-4);
  for (Index i = 1; i < kTestOrder; ++i)
    require_equal(std::max(std::abs(r(i, i)), std::abs(r(i - 1, i - 1))), std::abs(r(i - 1, i - 1)), 1e-4);
}

void PivotedQrKernels::factor(const Stream& stream, const DeviceMatrix& a, Index fixed_count, DeviceAddress factors,
                              DeviceAddress tau, DeviceAddress order, const Scratch& scratch) {
  auto [offers, next_offers, reflectors] = scratch;
  Index offer_count = 0;
  for (Index j = 0; j <= std::min(a.rows, a.cols); ++j) {
    const Index groups = std::clamp<Index>(a.cols - j, 1, most_groups_);
    pivot_and_reflect_.launch(j == 0 ? stream : stream.in_order(), {groups}, a.origin.buffer, as_int(a.rows),
                              as_int(a.cols), as_int(j), as_int(fixed_count), order.buffer, offers.buffer,
                              as_int(offer_count), next_offers.buffer, reflectors.buffer);
    std::swap(offers, next_offers);
    offer_count = groups;
  }
  gather_factors_.launch(stream.in_order(), {a.cols}, a.origin.buffer, as_int(a.rows), as_int(a.cols), order.buffer,
                         reflectors.buffer, factors.buffer, tau.buffer);
}

}  // namespace blastoff
