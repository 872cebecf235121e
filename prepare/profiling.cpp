#include "prepare/profiling.h"

#include "prepare/kernel_rate.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

constexpr double kLeastCopyRateOfCpu = 2.5e9;  // In bytes a second.
// A helper that is being held back takes many times longer than a program will.
constexpr double kMostSketchedStartUp = 0.6;

// The best of a few runs of a command that moves that many bytes, in bytes a second.
double best_rate(std::size_t bytes, const std::function<void(cl::Event*)>& enqueue) {
  double shortest = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 5; ++run) {
    const Stopwatch stopwatch;
    cl::Event done;
    enqueue(&done);
    wait_for(done);
    shortest = std::min(shortest, stopwatch.seconds());
  }
  return static_cast<double>(bytes) / shortest;
}

cl_mem scratch_buffer(Device& device, std::size_t bytes) {
  DeviceAddress address;
  MemoryPlan plan;
  plan.add(address, static_cast<Index>(bytes));
  device.allocator.allocate(plan, device.limits.total_bytes);
  return address.buffer;
}

double link_rate(Device& device) {
  const auto bytes = static_cast<std::size_t>(std::min(Index{4} << 20, device.limits.total_bytes));
  const cl::CommandQueue& queue = device.compute_queues.front();
  const cl::Buffer pinned(device.context, CL_MEM_ALLOC_HOST_PTR, bytes);
  void* from = queue.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
  const cl::Buffer to(scratch_buffer(device, bytes), true);
  return best_rate(bytes,
                   [&](cl::Event* done) { queue.enqueueWriteBuffer(to, CL_FALSE, 0, bytes, from, nullptr, done); });
}

// The buffer is far larger than any cache.
double memory_rate(Device& device) {
  const Index most =
      std::min({Index{device.info.is_cpu ? 16 : 512} << 20, device.limits.total_bytes, device.limits.buffer_bytes});
  const auto bytes = static_cast<std::size_t>(round_up(most / 2, sizeof(cl_int)));
  const cl::Buffer buffer(scratch_buffer(device, bytes), true);
  return best_rate(bytes, [&](cl::Event* done) {
    device.compute_queues.front().enqueueFillBuffer(buffer, cl_int{1}, 0, bytes, nullptr, done);
  });
}

KernelSpeed gemm_speed(DeviceSession& session, Precision precision, const Effort& effort) {
  GemmKernels* kernels = session.kernels().gemm(precision);
  if (kernels == nullptr) return {};
  try {
    const auto flops = [&](Index largest, double seconds, Index side) {
      return kernel_rate(session.device(), *kernels, largest, seconds, side).flops;
    };
    return {flops(effort.largest_resident_size, effort.seconds / 50, 0),
            flops(8192, effort.seconds / 1000, KernelSpeed::kTile)};
  } catch (const std::exception&) {
    session.device().cancel();
    throw;
  }
}

}  // namespace

Runner device_runner(Offloader& offloader) {
  return {[&offloader](const Call& call) { return offloader.run(call.routine(), *make_job(call)).is_complete(); }};
}

std::optional<CpuProfile> profile_cpu(const CpuLibrary& library, TrialTimer& timer, const Effort& effort) {
  CpuProfile profile{processor_name(), library.name(), library.threads(),
                     time_trials(timer, cpu_runner(library), effort, [](const Workload&) { return true; })};
  return profile.timings.empty() ? std::nullopt : std::optional(std::move(profile));
}

std::optional<DeviceProfile> sketch_device(Offloader& offloader, int cpus_for_copying) {
  DeviceProfile profile;
  const char* obstacle = offloader.visit([&](DeviceSession& session) {
    Device& device = session.device();
    profile = {.name = device.info.name,
               .identity = offloader.team().identity(),
               .start_up_seconds = std::min(offloader.opening_seconds(), kMostSketchedStartUp),
               .memory_bytes = static_cast<double>(device.limits.total_bytes),
               .copy_bytes_per_second = std::min(link_rate(device), cpus_for_copying * kLeastCopyRateOfCpu),
               .memory_bytes_per_second = memory_rate(device)};
  });
  return obstacle == nullptr ? std::optional(std::move(profile)) : std::nullopt;
}

void add_kernel_speed(Offloader& offloader, DeviceProfile& profile, Precision precision, const Effort& effort) {
  KernelSpeed& speed = is_double(precision) ? profile.double_speed : profile.single_speed;
  const RoutineId gemm = routine_for(Operation::gemm, real_part(precision));
  offloader.build(routine(gemm));  // The visitor meets any fault again, and is not run after a hang.
  offloader.visit([&](DeviceSession& session) { speed = gemm_speed(session, real_part(precision), effort); });
  profile.compiled.insert(gemm);
}

std::optional<DeviceProfile> profile_kernels(Offloader& offloader, int cpus_for_copying, const Effort& effort) {
  std::optional<DeviceProfile> profile = sketch_device(offloader, cpus_for_copying);
  if (!profile) return {};
  profile->start_up_seconds = offloader.opening_seconds();
  for (const Precision precision : {Precision::s, Precision::d})
    add_kernel_speed(offloader, *profile, precision, effort);
  const char* obstacle = offloader.visit([&](DeviceSession&) {
    for (DeviceSession* partner : offloader.team().partners()) {
      PartnerProfile& own = profile->partners.emplace_back();
      if (partner == nullptr) continue;
      try {
        own = {partner->device().info.name, gemm_speed(*partner, Precision::s, effort).flops,
               gemm_speed(*partner, Precision::d, effort).flops};
      } catch (const std::exception&) {
        profile->identity += " (not all timed)";  // So the next process that opens them tries again.
      }
    }
  });
  return obstacle == nullptr ? profile : std::nullopt;
}

// A device without a precision is timed in single precision instead.
std::vector<Precision> compile_triangles(Offloader& offloader, TrialTimer& timer, DeviceProfile& profile,
                                         std::vector<Precision> wanted) {
  for (Precision& precision : wanted) {
    if (profile.speed(precision).flops == 0) precision = Precision::s;
    const RoutineId solve = routine_for(Operation::trsm, precision);
    timer.time({solve, {8, 8}}, device_runner(offloader), 1, 0);
    profile.compiled.insert(solve);
  }
  return wanted;
}

std::vector<Timing> time_device(Offloader& offloader, TrialTimer& timer, const Effort& effort,
                                const DeviceProfile& profile, const std::vector<Precision>& triangles) {
  // A thin call has kernels of its own to compile, and takes as long as its upload, which the others show.
  const Runner runner{[on_device = device_runner(offloader)](const Call& call) {
    return !make_job(call)->demand().thin && on_device.run(call);
  }};
  return time_trials(timer, runner, effort, [&](const Workload& load) {
    return profile.speed(load.precision).flops > 0 &&
           (!load.is_triangular() || std::ranges::count(triangles, load.precision) > 0);
  });
}

bool add_lapack_timings(std::vector<Timing>& timings, RoutineId id, const Runner& runner) {
  const auto has_series = [&](bool with_vectors) {
    return std::ranges::any_of(timings, [&](const Timing& timing) {
      return routine(timing.trial.routine).operation == routine(id).operation &&
             timing.workload.lapack.has_vectors == with_vectors;
    });
  };
  if (has_series(false) && (descriptor_of(routine(id)).values_only_flags == nullptr || has_series(true)))
    return true;
  const std::vector<Timing> added = time_lapack_trials(id, runner);
  timings.insert(timings.end(), added.begin(), added.end());
  return !added.empty();
}

}  // namespace blastoff
