// Measures what does not involve the host's memory: the link, the arithmetic peak, and the kernels on resident
// data, packing included. Usage: resident N...   Prints one JSON object.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "gpu_kernels/kernel_library.h"
#include "prepare/kernel_rate.h"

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
    wait_for(queue);
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// From and to pinned memory. It may take a while to reach its best.
nlohmann::json link_bytes_per_second(const Device& device) {
  constexpr std::size_t kBytes = 64 << 20;
  const cl::CommandQueue& up = device.compute_queues.front();
  const cl::CommandQueue& down = device.compute_queues.back();
  const cl::Buffer pinned(device.context, CL_MEM_ALLOC_HOST_PTR, 2 * kBytes);
  const cl::Buffer target(device.context, CL_MEM_READ_WRITE, kBytes);
  const cl::Buffer source(device.context, CL_MEM_READ_WRITE, kBytes);
  auto* memory = static_cast<std::byte*>(up.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_WRITE, 0, 2 * kBytes));
  const auto send = [&] { up.enqueueWriteBuffer(target, CL_FALSE, 0, kBytes, memory); };
  const auto receive = [&] { down.enqueueReadBuffer(source, CL_TRUE, 0, kBytes, memory + kBytes); };
  const auto both = [&] {
    send();
    up.flush();
    receive();
  };
  std::map<std::string, double> best;
  for (int round = 0; round < 4; ++round) {
    best["up"] = std::max(best["up"], kBytes / median_seconds(up, send));
    best["down"] = std::max(best["down"], kBytes / median_seconds(up, receive));
    best["both"] = std::max(best["both"], 2 * kBytes / median_seconds(up, both));
  }
  return best;
}

double peak_flops(const Device& device, const Variant& variant, const std::string& cache_dir) {
  const cl_uint steps = device.info.is_cpu ? 16 : 2048;
  const std::size_t groups = std::size_t{4} * device.info.handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  const auto threads = static_cast<std::size_t>(variant.threads);
  ProgramText text = variant.program();
  text.parts.push_back(kPeakSource);
  cl::Kernel kernel(build_program(device, text, cache_dir), "peak");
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

nlohmann::json measure(const std::vector<Index>& sizes) {
  Settings settings = read_settings({secure_getenv});
  settings.mode = Route::gpu;  // A CPU device will do.
  Device device(select_device(list_devices(), settings), {});
  nlohmann::json result{{"device", device.info.name},
                        {"is_cpu", device.info.is_cpu},
                        {"platform_number", device.info.platform_number},
                        {"device_number", device.info.device_number},
                        {"link_bytes_per_second", link_bytes_per_second(device)},
                        {"kernels", nlohmann::json::array()}};
  for (const auto& [real, complex] : {std::pair{Precision::d, Precision::z}, {Precision::s, Precision::c}}) {
    std::string previous;
    for (const KernelChoice choice : {KernelChoice::automatic, KernelChoice::fp64_tensor, KernelChoice::portable}) {
      settings.kernel = choice;
      KernelLibrary library(device, settings, [](const std::string& text) { std::cerr << text << '\n'; });
      GemmKernels* kernels = library.gemm(real);
      if (kernels == nullptr || std::exchange(previous, kernels->variant().name) == kernels->variant().name)
        continue;
      const double peak = peak_flops(device, kernels->variant(), settings.cache_dir);
      for (const Precision precision : {real, complex}) {
        std::vector<double> flops;
        flops.reserve(sizes.size());
        for (const Index n : sizes) flops.push_back(kernel_flops(device, *kernels, precision, n, n, 7));
        result["kernels"].push_back({{"precision", std::string(1, "sdcz"[static_cast<int>(precision)])},
                                     {"name", previous},
                                     {"peak_flops", peak},
                                     {"flops", flops}});
      }
      if (sizes.empty()) break;  // Only the best peak is wanted.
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
