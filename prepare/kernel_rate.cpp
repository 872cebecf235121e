#include "prepare/kernel_rate.h"

#include <random>

#include "host/stopwatch.h"

namespace blastoff {
namespace {

constexpr Index kPeriod = 10007;  // A prime, so that no two columns are equal.
constexpr int kCheckedElements = 32;

struct Product {
  DeviceMatrix a;
  DeviceMatrix c;
  DeviceAddress packed_a;
  DeviceAddress packed_b;

  MemoryPlan plan(const Packing& packing, Precision precision, Index n, Index depth) {
    MemoryPlan memory;
    memory.add(a, precision, n, depth);
    memory.add(c, precision, n, n);
    memory.add(packed_a, packing.bytes_of_a(precision, n, depth));
    memory.add(packed_b, packing.bytes_of_b(precision, depth, n));
    return memory;
  }
};

double operations(Precision precision, Index n, Index depth) {
  return (is_complex(precision) ? 8 : 2) * static_cast<double>(n * n * depth);
}

// A random matrix times its transpose.
template <class T>
double median_seconds(Device& device, GemmKernels& kernels, Precision precision, Index n, Index depth, int runs) {
  Product product;
  device.allocator.allocate(product.plan(kernels.packing(), precision, n, depth), device.limits.total_bytes);
  const DeviceMatrix& a = product.a;
  const DeviceMatrix& c = product.c;
  const cl::CommandQueue& queue = device.compute_queues.front();

  std::minstd_rand random;  // The check must be repeatable.
  std::uniform_real_distribution<> part(-1, 1);
  std::vector<T> pattern(static_cast<std::size_t>(std::min(n * depth, 64 * kPeriod)));
  for (Index i = 0; i < std::ssize(pattern); ++i) {
    pattern.data()[i] = i < kPeriod ? scalar_as<T>({part(random), part(random)}) : pattern.data()[i - kPeriod];
  }
  for (const Range run : split(n * depth, std::ssize(pattern))) {
    queue.enqueueWriteBuffer(cl::Buffer(a.origin.buffer, true), CL_TRUE,
                             static_cast<std::size_t>(run.begin) * sizeof(T),
                             static_cast<std::size_t>(run.size) * sizeof(T), pattern.data());
  }

  std::vector<double> times(static_cast<std::size_t>(runs));
  for (double& time : times) {
    const Stopwatch stopwatch;
    kernels.pack_a({queue}, a, product.packed_a);
    kernels.pack_b({queue}, a.transpose(), product.packed_b);
    kernels.multiply({queue}, {product.packed_a, product.packed_b, depth, c}).wait();
    time = stopwatch.seconds();
  }

  const auto element = [&](Index row, Index col) { return Scalar(pattern.data()[(row + col * n) % kPeriod]); };
  for (int sample = 0; sample < kCheckedElements; ++sample) {
    const Index i = static_cast<Index>(random()) % n;
    const Index j = static_cast<Index>(random()) % n;
    T got{};
    queue.enqueueReadBuffer(cl::Buffer(c.origin.buffer, true), CL_TRUE, static_cast<std::size_t>(c.at(i, j).offset),
                            sizeof got, &got);
    std::complex<long double> error = Scalar(got);
    for (Index l = 0; l < depth; ++l) error -= element(i, l) * element(j, l);
    if (!(std::abs(error) < 64.0L * depth * epsilon(precision)))
      throw std::runtime_error("it got a random product wrong");
  }
  std::ranges::sort(times);
  return times[(times.size() - 1) / 2];
}

}  // namespace

double kernel_flops(Device& device, GemmKernels& kernels, Precision precision, Index n, Index depth, int runs) {
  const double seconds = with_element_type(
      precision, [&]<class T>(T) { return median_seconds<T>(device, kernels, precision, n, depth, runs); });
  return operations(precision, n, depth) / seconds;
}

KernelRate kernel_rate(Device& device, GemmKernels& kernels, Index largest, double enough_seconds,
                       Index fixed_side) {
  const Precision real = kernels.variant().real_type;
  const auto side = [&](Index depth) { return fixed_side > 0 ? fixed_side : depth; };
  for (Index n = 128;; n *= 2) {
    const double flops = kernel_flops(device, kernels, real, side(n), n, 2);
    const bool is_enough = n >= largest || operations(real, side(n), n) / flops >= enough_seconds;
    if (is_enough || !Product().plan(kernels.packing(), real, side(2 * n), 2 * n).fits(device.limits))
      return {n, flops};
  }
}

}  // namespace blastoff
