#include "prepare/profiling.h"

#include "prepare/kernel_rate.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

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

std::optional<DeviceProfile> profile_device(Offloader& offloader, TrialTimer& timer, const Effort& effort,
                                            std::vector<Precision> triangles) {
  DeviceProfile profile;
  const char* obstacle = offloader.visit([&](DeviceSession& session) {
    profile = {session.device().info.name,
               offloader.team().identity(),
               offloader.opening_seconds(),
               static_cast<double>(session.device().limits.total_bytes),
               gemm_speed(session, Precision::s, effort),
               gemm_speed(session, Precision::d, effort)};
    for (DeviceSession* partner : offloader.team().partners()) {
      PartnerProfile& own = profile.partners.emplace_back();
      if (partner == nullptr) continue;
      try {
        own = {partner->device().info.name, gemm_speed(*partner, Precision::s, effort).flops,
               gemm_speed(*partner, Precision::d, effort).flops};
      } catch (const std::exception&) {
        profile.identity += " (not all timed)";  // So the next process that opens them tries again.
      }
    }
  });
  if (obstacle != nullptr) return {};

  const Runner runner = device_runner(offloader);
  // A device without a precision is timed in single precision instead.
  for (Precision& precision : triangles) {
    if (profile.speed(precision).flops == 0) precision = Precision::s;
    timer.time({routine_for(Operation::trsm, precision), {8, 8}}, runner, 1, 0);  // Compiling is not to be timed.
  }
  profile.timings = time_trials(timer, runner, effort, [&](const Workload& load) {
    return profile.speed(load.precision).flops > 0 &&
           (!load.is_triangular() || std::ranges::count(triangles, load.precision) > 0);
  });
  // A device that failed on the way has not been measured.
  return profile.timings.empty() || offloader.unavailable() != nullptr ? std::nullopt
                                                                       : std::optional(std::move(profile));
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
