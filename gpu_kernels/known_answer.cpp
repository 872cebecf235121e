#include "gpu_kernels/known_answer.h"

#include <random>
#include <stdexcept>

namespace blastoff {
namespace {

// Small integers, whose products and sums are exact in any order.
template <class T>
std::vector<T> small_integers(Index count, std::minstd_rand& random) {
  const auto draw = [&] { return static_cast<typename T::value_type>(random() % 17) - 8; };
  std::vector<T> values(static_cast<std::size_t>(count));
  for (T& value : values) value = {draw(), draw()};
  return values;
}

// C += conj(A) * B, a little over one tile each way and deep enough for the stages to wrap round. The complex
// product runs all the code that the real one does.
template <class T>
bool product_is_exact(const Device& device, GemmKernels& kernels, Precision precision) {
  const Packing& packing = kernels.variant().packing;
  const Index m = packing.tile / 2 + 3;
  const Index n = packing.tile + 5;
  const Index k = 3 * packing.step + 1;
  std::minstd_rand random;  // NOLINT(cert-msc51-cpp): the check must be repeatable.
  std::vector<T> a = small_integers<T>(m * k, random);
  std::vector<T> b = small_integers<T>(k * n, random);
  std::vector<T> c = small_integers<T>(m * n, random);

  const auto copy_of = [&](std::vector<T>& values) {
    return cl::Buffer(device.context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data());
  };
  const auto scratch = [&](Index bytes) {
    return cl::Buffer(device.context, CL_MEM_READ_WRITE, static_cast<std::size_t>(bytes));
  };
  const auto view = [&](const cl::Buffer& buffer, Index rows, Index cols) {
    return DeviceMatrix{{buffer(), 0}, precision, rows, cols, rows};
  };
  const cl::Buffer device_a = copy_of(a);
  const cl::Buffer device_b = copy_of(b);
  const cl::Buffer device_c = copy_of(c);
  const cl::Buffer packed_a = scratch(packing.bytes_of_a(precision, m, k));
  const cl::Buffer packed_b = scratch(packing.bytes_of_b(precision, k, n));

  Ledger ledger;
  const Stream stream{device.compute_queues.front(), {}, &ledger};
  kernels.pack_a(stream, view(device_a, m, k).conjugate(), {packed_a(), 0});
  kernels.pack_b(stream, view(device_b, k, n), {packed_b(), 0});
  kernels.multiply(stream, {{packed_a(), 0}, {packed_b(), 0}, k, view(device_c, m, n), Accumulate::add});
  std::vector<T> result(c.size());
  cl::Event read;
  stream.queue.enqueueReadBuffer(device_c, CL_TRUE, 0, result.size() * sizeof(T), result.data(), nullptr, &read);
  stream.record(read);
  // A command that failed is a fault of the device, which is not the same as a wrong answer.
  for (const Command& command : ledger.take()) is_complete(*command);

  for (Index j = 0; j < n; ++j) {
    for (Index l = 0; l < k; ++l) {
      for (Index i = 0; i < m; ++i) c.data()[i + j * m] += std::conj(a.data()[i + l * m]) * b.data()[l + j * k];
    }
  }
  return result == c;
}

}  // namespace

void check_known_answer(const Device& device, GemmKernels& kernels) {
  try {
    const bool exact = is_double(kernels.variant().real_type)
                           ? product_is_exact<std::complex<double>>(device, kernels, Precision::z)
                           : product_is_exact<std::complex<float>>(device, kernels, Precision::c);
    if (!exact) throw std::runtime_error("it got a known product wrong");
  } catch (const cl::Error&) {
    clFinish(device.compute_queues.front()());  // A driver may crash if the program exits while a kernel runs.
    throw;
  }
}

}  // namespace blastoff
