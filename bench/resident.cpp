// Measures what does not involve the host's memory: the link, the arithmetic peak, and the kernels on resident
// data, packing included. Usage: resident N...   Prints one JSON object.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>

#include "gpu_kernels/kernel_library.h"

namespace blastoff {
namespace {

constexpr std::string_view kPeakSource =
#include "peak.cl.inc"
    ;

double median_seconds(const cl::CommandQueue& queue, const std::function<void()>& enqueue) {
  std::array<double, 7> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    enqueue();
    queue.finish();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

double link_bytes_per_second(const Device& device) {
  constexpr std::size_t kBytes = 64 << 20;
  const cl::CommandQueue& queue = device.compute_queues.front();
  const cl::Buffer pinned(device.context, CL_MEM_ALLOC_HOST_PTR, kBytes);
  const cl::Buffer target(device.context, CL_MEM_READ_WRITE, kBytes);
  void* memory = queue.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_WRITE, 0, kBytes);
  return kBytes / median_seconds(queue, [&] { queue.enqueueWriteBuffer(target, CL_FALSE, 0, kBytes, memory); });
}

double peak_flops(const Device& device, const Variant& variant) {
  const cl_uint steps = device.info.is_cpu ? 16 : 2048;
  const std::size_t groups = std::size_t{4} * device.info.handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  const auto threads = static_cast<std::size_t>(variant.threads);
  ProgramText text = variant.program();
  text.parts.push_back(kPeakSource);
  cl::Kernel kernel(build_program(device, text, ""), "peak");
  const cl::Buffer out(device.context, CL_MEM_WRITE_ONLY, threads * sizeof(double));
  kernel.setArg(0, out);
  kernel.setArg(1, steps);
  const cl::CommandQueue& queue = device.compute_queues.front();
  const double seconds =
      median_seconds(queue, [&] { queue.enqueueNDRangeKernel(kernel, {}, groups * threads, threads); });
  const Packing& packing = variant.packing;
  return 2.0 * static_cast<double>(groups * steps) *
         static_cast<double>(packing.tile * packing.tile * packing.step) / seconds;
}

// Squares a random matrix, and checks a sample of the result.
template <class Real>
double kernel_flops(Device& device, GemmKernels& kernels, Index n) {
  const Precision precision = kernels.variant().real_type;
  const Index bytes = n * n * element_bytes(precision);
  const Index packed_bytes = kernels.variant().packing.bytes_of_a(precision, n, n);
  const auto buffers =
      device.workspace.reserve({bytes, bytes, packed_bytes, packed_bytes}, device.limits.total_bytes);
  const DeviceMatrix a{buffers[0], precision, n, n, n};
  const DeviceMatrix c = a.copy_at(buffers[1]);

  std::minstd_rand random;
  std::vector<Real> values(static_cast<std::size_t>(n * n));
  for (Real& value : values) value = std::uniform_real_distribution<Real>(-1, 1)(random);
  const cl::CommandQueue& queue = device.compute_queues.front();
  queue.enqueueWriteBuffer(cl::Buffer(a.origin.buffer, true), CL_TRUE, 0, static_cast<std::size_t>(bytes),
                           values.data());

  const double seconds = median_seconds(queue, [&] {
    kernels.pack_a({queue}, a, buffers[2]);
    kernels.pack_b({queue}, a, buffers[3]);
    kernels.multiply({queue}, {buffers[2], buffers[3], n, c});
  });

  for (int sample = 0; sample < 32; ++sample) {
    const Index i = static_cast<Index>(random()) % n;
    const Index j = static_cast<Index>(random()) % n;
    Real got = 0;
    queue.enqueueReadBuffer(cl::Buffer(c.origin.buffer, true), CL_TRUE, static_cast<std::size_t>(c.at(i, j).offset),
                            sizeof got, &got);
    long double error = got;
    for (Index l = 0; l < n; ++l)
      error -= static_cast<long double>(values.data()[i + l * n]) * values.data()[l + j * n];
    if (!(std::abs(error) < 4.0L * n * std::numeric_limits<Real>::epsilon()))
      throw std::runtime_error("wrong result");
  }
  return 2 * std::pow(static_cast<double>(n), 3) / seconds;
}

nlohmann::json measure(const std::vector<Index>& sizes) {
  Settings settings = read_settings(secure_getenv);
  Device device(select_device(list_devices(), settings.device, true), {});
  nlohmann::json result{{"device", device.info.name},
                        {"is_cpu", device.info.is_cpu},
                        {"platform_number", device.info.platform_number},
                        {"device_number", device.info.device_number},
                        {"link_bytes_per_second", link_bytes_per_second(device)},
                        {"kernels", nlohmann::json::array()}};
  for (const Precision precision : {Precision::d, Precision::s}) {
    std::string previous;
    for (const KernelChoice choice : {KernelChoice::automatic, KernelChoice::portable}) {
      settings.kernel = choice;
      KernelLibrary library(device, settings, [](const std::string& text) { std::cerr << text << '\n'; });
      GemmKernels* kernels = library.gemm(precision);
      if (kernels == nullptr || std::exchange(previous, kernels->variant().name) == kernels->variant().name)
        continue;
      std::vector<double> flops;
      flops.reserve(sizes.size());
      for (const Index n : sizes) {
        flops.push_back(is_double(precision) ? kernel_flops<double>(device, *kernels, n)
                                             : kernel_flops<float>(device, *kernels, n));
      }
      result["kernels"].push_back({{"precision", is_double(precision) ? "d" : "s"},
                                   {"name", previous},
                                   {"peak_flops", peak_flops(device, kernels->variant())},
                                   {"flops", flops}});
    }
  }
  return result;
}

}  // namespace
}  // namespace blastoff

int main(int argc, char** argv) {
  try {
    std::vector<blastoff::Index> sizes;
    for (int i = 1; i < argc; ++i) sizes.push_back(std::stoll(argv[i]));
    std::cout << blastoff::measure(sizes) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "resident: " << blastoff::describe(error) << '\n';
    return EXIT_FAILURE;
  }
}
