#include "calibration/kernel_rate.h"

#include <random>

#include "calibration/stopwatch.h"

namespace blastoff {
namespace {

constexpr Index kPeriod = 10007;  // A prime, so that no two columns are equal.
constexpr int kCheckedElements = 32;

std::vector<Index> buffer_sizes(const GemmKernels& kernels, Index n, Index depth) {
  const Precision precision = kernels.variant().real_type;
  const Index packed_bytes = kernels.packing().bytes_of_a(precision, n, depth);
  return {n * depth * element_bytes(precision), n * n * element_bytes(precision), packed_bytes, packed_bytes};
}

double operations(Index n, Index depth) { return 2 * static_cast<double>(n * n * depth); }

// A random matrix times its transpose.
template <class Real>
double shortest_seconds(Device& device, GemmKernels& kernels, Index n, Index depth, int runs) {
  const auto buffers = device.workspace.reserve(buffer_sizes(kernels, n, depth), device.limits.total_bytes);
  const DeviceMatrix a{buffers[0], kernels.variant().real_type, n, depth, n};
  const DeviceMatrix c{buffers[1], a.precision, n, n, n};
  const cl::CommandQueue& queue = device.compute_queues.front();

  std::minstd_rand random;  // NOLINT(cert-msc51-cpp): the check must be repeatable.
  std::vector<Real> pattern(static_cast<std::size_t>(std::min(n * depth, 64 * kPeriod)));
  for (Index i = 0; i < std::ssize(pattern); ++i) {
    pattern.data()[i] =
        i < kPeriod ? std::uniform_real_distribution<Real>(-1, 1)(random) : pattern.data()[i - kPeriod];
  }
  for (const Range part : split(n * depth, std::ssize(pattern))) {
    queue.enqueueWriteBuffer(cl::Buffer(a.origin.buffer, true), CL_TRUE,
                             static_cast<std::size_t>(part.begin) * sizeof(Real),
                             static_cast<std::size_t>(part.size) * sizeof(Real), pattern.data());
  }

  double shortest = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) {
    const Stopwatch stopwatch;
    kernels.pack_a({queue}, a, buffers[2]);
    kernels.pack_b({queue}, a.transpose(), buffers[3]);
    kernels.multiply({queue}, {buffers[2], buffers[3], depth, c}).wait();
    shortest = std::min(shortest, stopwatch.seconds());
  }

  const auto element = [&](Index row, Index col) -> long double {
    return pattern.data()[(row + col * n) % kPeriod];
  };
  for (int sample = 0; sample < kCheckedElements; ++sample) {
    const Index i = static_cast<Index>(random()) % n;
    const Index j = static_cast<Index>(random()) % n;
    Real got = 0;
    queue.enqueueReadBuffer(cl::Buffer(c.origin.buffer, true), CL_TRUE, static_cast<std::size_t>(c.at(i, j).offset),
                            sizeof got, &got);
    long double error = got;
    for (Index l = 0; l < depth; ++l) error -= element(i, l) * element(j, l);
    if (!(std::abs(error) < 64.0L * depth * std::numeric_limits<Real>::epsilon())) {
      throw std::runtime_error("it got a random product wrong");
    }
  }
  return shortest;
}

}  // namespace

double kernel_flops(Device& device, GemmKernels& kernels, Index n, Index depth, int runs) {
  const auto time = is_double(kernels.variant().real_type) ? shortest_seconds<double> : shortest_seconds<float>;
  return operations(n, depth) / time(device, kernels, n, depth, runs);
}

KernelRate kernel_rate(Device& device, GemmKernels& kernels, Index largest, double enough_seconds,
                       Index fixed_side) {
  const auto side = [&](Index depth) { return fixed_side > 0 ? fixed_side : depth; };
  for (Index n = 128;; n *= 2) {
    const double flops = kernel_flops(device, kernels, side(n), n, 2);
    const bool is_enough = n >= largest || operations(side(n), n) / flops >= enough_seconds;
    if (is_enough || !device.limits.allow(buffer_sizes(kernels, side(2 * n), 2 * n))) return {n, flops};
  }
}

}  // namespace blastoff
