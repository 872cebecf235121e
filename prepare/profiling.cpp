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
  return [&offloader](const Call& call) { return offloader.run(call.routine(), to_job(call).task).is_complete(); };
}

std::optional<CpuProfile> profile_cpu(const CpuLibrary& library, TrialTimer& timer, const Effort& effort) {
  CpuProfile profile{processor_name(), library.name(), library.threads(),
                     time_trials(timer, cpu_runner(library), effort, [](const Routine&) { return true; })};
  return profile.timings.empty() ? std::nullopt : std::optional(std::move(profile));
}

std::optional<DeviceProfile> profile_device(Offloader& offloader, TrialTimer& timer, const Effort& effort,
                                            const std::vector<Precision>& triangles) {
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
  for (const Precision precision : triangles) {
    timer.time({routine_for(Operation::trsm, precision), {8, 8}}, runner, 1, 0);  // Compiling is not to be timed.
  }
  profile.timings = time_trials(timer, runner, effort, [&](const Routine& routine) {
    const bool is_triangular = routine.signature().parameters.contains(Parameter::diag);
    return profile.speed(routine.precision).flops > 0 &&
           (!is_triangular || std::ranges::count(triangles, routine.precision) > 0);
  });
  // A device that failed on the way has not been measured.
  return profile.timings.empty() || offloader.unavailable() != nullptr ? std::nullopt
                                                                       : std::optional(std::move(profile));
}

bool add_lapack_timings(std::vector<Timing>& timings, RoutineId id, const Runner& runner) {
  const auto operation_of = [](const Timing& timing) { return routine(timing.trial.routine).operation; };
  if (std::ranges::count(timings, routine(id).operation, operation_of) > 0) return true;
  const std::vector<Timing> added = time_lapack_trials(id, runner);
  timings.insert(timings.end(), added.begin(), added.end());
  return !added.empty();
}

}  // namespace blastoff
