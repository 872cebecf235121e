#include "prepare/calibrator.h"

#include <fmt/format.h>

#include "host/caller_thread.h"
#include "host/idle_gauge.h"
#include "prepare/inside_engine.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

constexpr double kPatienceSeconds = 2;

// Threaded routines take more stack than the routine that the program called may.
void time_on_cpu(const std::function<void()>& timing) {
  run_on_large_stack([&] {
    const InsideEngine inside;
    timing();
  });
}

// Returns whether other processes left the measurement the CPUs that it needed. One that is too brief to judge
// found its timings in the profile.
bool runs_undisturbed(int cpus, const std::function<void()>& measurement) {
  constexpr double kBriefSeconds = 0.05;
  IdleGauge gauge;
  const Stopwatch stopwatch;
  const double used_before = cpu_seconds_of(0);
  measurement();
  return stopwatch.seconds() < kBriefSeconds || is_quiet(gauge.read(cpu_seconds_of(0) - used_before), cpus);
}

}  // namespace

int cpus_for_measuring(const Settings& settings, int blas_threads) {
  const int copying = std::min(cpu_share(settings.placement), CopyPool::kMostCpus);
  return std::min(process_cpu_count(), std::max(blas_threads, copying));
}

bool has_thin_calls(const Routine& routine) {
  return routine.gains_only_by_reuse() || demand_of(smallest_full_trial(routine)).inputs[0].rows > 0;
}

// A driver may put off some compiling until a kernel's first launch, so the routine is run if it can be.
bool Calibrator::compile(const Routine& routine) {
  const Trial trial = smallest_full_trial(routine);
  if (descriptor_of(routine).is_timed)
    return TrialTimer(kQuickCalibration.array_bytes).time(trial, device_runner(offloader_), 1, 0).has_value();
  if (offloader_.build(routine) != nullptr) return false;
  bool is_built = false;
  const std::unique_ptr<Job> job = make_job(arguments_of(trial));
  offloader_.visit(
      [&](DeviceSession&) { is_built = offloader_.team().build_kernels(routine, *job).is_complete(); });
  return is_built;
}

bool Calibrator::save_compiled(const std::vector<RoutineId>& routines) {
  if (offloader_.await_opening() != nullptr) return false;
  std::optional<DeviceProfile> device = load_profile(device_profile_file(settings_)).device;
  if (!device || device->identity != offloader_.identity()) device = sketch_device(offloader_, cpus_for_copying());
  if (!device) return false;
  for (const RoutineId id : routines) {
    const Precision precision = routine(id).precision;
    if (device->speed(precision).flops == 0) add_kernel_speed(offloader_, *device, precision, kQuickCalibration);
    device->compiled.insert({representative_of(routine(id)), routine_for(Operation::gemm, real_part(precision))});
  }
  return save(*device, false);
}

int Calibrator::cpus_for_copying() const { return cpus_for_measuring(settings_, 1); }

// A rank's file is named after the device that opens, so the name is made late.
bool Calibrator::save(DeviceProfile& device, bool replaces) {
  return update_profile(settings_, device_profile_file(settings_), kPatienceSeconds, [&](Profile& saved) {
    if (saved.device && saved.device->identity == device.identity) {
      device.compiled.merge(saved.device->compiled);
      device.observed = replaces ? std::vector<Timing>{} : saved.device->observed;
      device.observed_at = saved.device->observed_at;
    }
    saved = {.device = device};
  });
}

bool Calibrator::save(const CpuLibrary& library, CpuProfile& cpu, bool replaces) {
  const CacheFile file = cpu_profile_file(settings_, library, cpu.threads);
  return update_profile(settings_, file, kPatienceSeconds, [&](Profile& saved) {
    if (saved.cpu && !replaces) cpu.observed = saved.cpu->observed;
    saved = {.cpu = cpu};
  });
}

bool Calibrator::calibrate_device(const Calibration& wanted, TrialTimer& timer, Result& result) {
  std::optional<DeviceProfile>& device = result.profile.device;
  if (offloader_.await_opening() != nullptr) {
    device.reset();
    return false;
  }
  // A rank's file gets its final name as the device opens.
  if (!device && settings_.placement.shares_host()) device = load_profile(device_profile_file(settings_)).device;
  if (!wanted.starts_afresh && device && device->identity == offloader_.identity() && !device->timings.empty())
    return true;

  wanted.on_progress(fmt::format("Calibrating the device for {:.0f} s...", wanted.effort.seconds));
  device = profile_kernels(offloader_, cpus_for_copying(), wanted.effort);
  if (!device) return false;
  const std::vector<Precision> triangles = compile_triangles(offloader_, timer, *device, wanted.triangles);
  const auto time_calls = [&] {
    device->timings = time_device(offloader_, timer, wanted.effort, *device, triangles);
  };
  const bool is_true = runs_undisturbed(cpus_for_copying(), time_calls);
  // A device that failed on the way has not been measured.
  if (device->timings.empty() || offloader_.unavailable() != nullptr || offloader_.is_hung()) {
    device.reset();
    return false;
  }
  if (!is_true) device->timings.clear();
  result.was_starved |= !is_true;
  if (is_true || !wanted.starts_afresh) result.is_saved &= save(*device, is_true);
  return true;
}

bool Calibrator::calibrate_cpu(const CpuLibrary& library, const Calibration& wanted, TrialTimer& timer,
                               Result& result) {
  std::optional<CpuProfile>& cpu = result.profile.cpu;
  const int threads = library.threads();
  if (!wanted.starts_afresh && cpu && !cpu->timings.empty()) return true;

  wanted.on_progress(fmt::format("Calibrating {} on {} thread(s) for {:.0f} s...", library.name(), threads,
                                 wanted.effort.seconds));
  const bool is_true = runs_undisturbed(std::min(threads, process_cpu_count()), [&] {
    time_on_cpu([&] { cpu = profile_cpu(library, timer, wanted.effort); });
  });
  if (!cpu) return false;
  if (!is_true) cpu->timings.clear();
  result.was_starved |= !is_true;
  if (is_true || !wanted.starts_afresh) result.is_saved &= save(library, *cpu, wanted.starts_afresh);
  return true;
}

void Calibrator::time_lapack(const CpuLibrary& library, const Calibration& wanted, Result& result) {
  wanted.on_progress("Timing LAPACK...");
  const int cpus = cpus_for_measuring(settings_, library.threads());
  const Stopwatch stopwatch;
  for (const RoutineId id : wanted.lapack) {
    if (stopwatch.seconds() + 2 * kLapackCalibrationSeconds > wanted.lapack_seconds) break;
    Profile timed = result.profile;
    bool is_timed = compile(routine(id)) && (!has_thin_calls(routine(id)) ||
                                             compile(routine(routine_for(Operation::gemv, routine(id).precision))));
    const bool is_true = runs_undisturbed(cpus, [&] {
      is_timed = is_timed && add_lapack_timings(timed.device->timings, id, device_runner(offloader_));
      if (is_timed)
        time_on_cpu([&] { is_timed = add_lapack_timings(timed.cpu->timings, id, wanted.lapack_on_cpu); });
    });
    if (is_true) result.profile = std::move(timed);
    if (is_timed) result.profile.device->compiled.insert(id);
    result.was_starved |= !is_true;
    result.is_complete &= is_timed;
  }
  result.is_saved &= save(library, *result.profile.cpu, false);
  result.is_saved &= save(*result.profile.device, false);
}

Calibrator::Result Calibrator::calibrate(const CpuLibrary* library, const Calibration& wanted,
                                         const Models& known) {
  Result result;
  TrialTimer timer(wanted.effort.array_bytes);
  auto& [cpu, device] = result.profile;
  device = load_profile(device_profile_file(settings_)).device;
  if (!device && known.device != nullptr) device = known.device->profile();
  if (library != nullptr) cpu = load_profile(cpu_profile_file(settings_, *library, library->threads())).cpu;
  if (!cpu && known.cpu != nullptr) cpu = known.cpu->profile();

  // A second CPU library is measured without opening the device.
  const bool needs_device =
      wanted.starts_afresh || !wanted.lapack.empty() || !device || device->timings.empty() || offloader_.is_open();
  if (needs_device && !calibrate_device(wanted, timer, result)) return result;
  if (library == nullptr || !calibrate_cpu(*library, wanted, timer, result)) return result;
  result.is_complete = true;
  if (!wanted.lapack.empty() && !result.was_starved) time_lapack(*library, wanted, result);
  return result;
}

}  // namespace blastoff
