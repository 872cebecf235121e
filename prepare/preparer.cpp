#include "prepare/preparer.h"

#include <fmt/format.h>
#include <unistd.h>

#include "host/caller_thread.h"
#include "prepare/inside_engine.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

// Threaded routines take more stack than the routine that the program called may.
void time_on_cpu(const std::function<void()>& timing) {
  run_on_large_stack([&] {
    const InsideEngine inside;
    timing();
  });
}

}  // namespace

Preparer::Preparer(const Settings& settings, ModelStore& models, Offloader& offloader, Warn warn)
    : settings_(settings), models_(models), offloader_(offloader), warn_(std::move(warn)) {}

Situation Preparer::situation_for(const Routine& routine, const CpuFunction& gemm) {
  Situation situation{.models = models_.find(gemm),
                      .device_obstacle = offloader_.unavailable(),
                      .needs_profile_check = settings_.profile.empty() && !profile_is_checked_,
                      .calibration_has_failed = calibration_has_failed_,
                      .timing_has_failed = timing_has_failed_[index_of(routine.operation)]};
  if (sharing_ranks_ != kUnknown) situation.sharing_ranks = sharing_ranks_;
  if (can_save_profile_ != kUnknown) situation.can_save_profile = can_save_profile_ != 0;
  return situation;
}

Wish Preparer::grant(Wish wish, const Routine& routine, const CpuTarget& cpu, Accounts& accounts) {
  switch (wish) {
    case Wish::nothing: break;
    case Wish::count_ranks:
      // Opening the device saves the list. A dry run opens nothing, so it supposes one device.
      if (!ranks_on_own_device(settings_) && !settings_.dry_run) offloader_.visit([](DeviceSession&) {});
      sharing_ranks_ = ranks_on_own_device(settings_).value_or(settings_.placement.local_ranks);
      break;
    case Wish::probe_cache: can_save_profile_ = make_cache_folder(settings_.cache_dir) ? 1 : 0; break;
    case Wish::calibrate:
    case Wish::time_routine: measure(wish, routine, cpu, accounts); break;
    case Wish::check_profile: check_profile(); break;
    case Wish::load_drivers: return offloader_.start_in_background() ? Wish::open_device : Wish::nothing;
    case Wish::open_device: offloader_.continue_in_background(); break;
  }
  return Wish::nothing;
}

void Preparer::check_profile() {
  if (!settings_.profile.empty() || profile_is_checked_.exchange(true)) return;
  offloader_.visit([this](DeviceSession&) { models_.drop_device_unless(offloader_.team().identity()); });
}

void Preparer::measure(Wish wish, const Routine& routine, const CpuTarget& cpu, Accounts& accounts) {
  accounts.calibration = {};
  if (offloader_.unavailable() != nullptr) return;
  std::string cause = "no trial call ran";
  std::optional<bool> is_complete = false;
  try {
    Calibration wanted{.triangles = {routine.precision}};
    if (wish == Wish::time_routine) {
      check_profile();
      wanted.lapack = {routine.id};
      wanted.lapack_on_cpu = cpu_runner(cpu.routine);
    }
    is_complete = calibrate_if_alone(cpu.gemm, wanted);
  } catch (const std::exception& error) {
    cause = describe(error);
  }
  if (!is_complete) return;

  if (*is_complete && offloader_.has_started()) accounts.start_up.mark_paid();
  if (wish == Wish::time_routine) {
    if (!*is_complete) timing_has_failed_[index_of(routine.operation)] = true;
  } else if (!*is_complete && offloader_.unavailable() == nullptr) {
    calibration_has_failed_ = true;
    warn_("calls stay on the CPU, because the calibration failed: " + cause);
  }
}

// Empty if it has to wait.
std::optional<bool> Preparer::calibrate_if_alone(const CpuFunction& gemm, const Calibration& wanted) {
  if (is_inside_dynamic_linker() || calibrating_process_.exchange(getpid()) == getpid()) return {};
  const auto clear = [](std::atomic<pid_t>* process) { *process = 0; };
  const std::unique_ptr<std::atomic<pid_t>, decltype(clear)> until_done(&calibrating_process_);
  const CalibrationLock lock(settings_.cache_dir);
  if (!lock.is_held()) return {};
  return calibrate(models_.library_of(gemm), wanted).is_complete;
}

// Another process may have saved a profile, or added to it, since this process looked.
std::optional<DeviceProfile> Preparer::known_device_profile(const Models& known) {
  std::optional<std::string> identity;
  offloader_.visit([&](DeviceSession&) { identity = offloader_.team().identity(); });
  std::optional<DeviceProfile> saved = load_profile(device_profile_file(settings_)).device;
  if (saved && saved->identity == identity) return saved;
  return known.device != nullptr ? std::optional(known.device->profile()) : std::nullopt;
}

Preparer::Result Preparer::calibrate(const CpuLibrary& library, const Calibration& wanted) {
  const Models known = models_.find(library);
  const CacheFile cpu_file = cpu_profile_file(settings_, library, known.threads);
  Result result;
  auto& [cpu, device] = result.profile;
  // A rank's file is named after the device that opens, so the name is made late.
  const auto save_device = [&] {
    result.is_saved &= device_profile_file(settings_).store(format_profile({.device = result.profile.device}));
  };
  const auto save_cpu = [&] { result.is_saved &= cpu_file.store(format_profile({.cpu = result.profile.cpu})); };
  TrialTimer timer(wanted.effort.array_bytes);

  // A second CPU library is measured without opening the device.
  if (wanted.starts_afresh || known.device == nullptr || !wanted.lapack.empty()) {
    if (!wanted.starts_afresh) device = known_device_profile(known);
    if (!device) {
      wanted.on_progress(fmt::format("Calibrating the device for {:.0f} s...", wanted.effort.seconds));
      device = profile_device(offloader_, timer, wanted.effort, wanted.triangles);
      if (!device) return result;
      save_device();
    }
    profile_is_checked_ = true;
    models_.adopt(library, known.threads, result.profile);
  }

  if (!wanted.starts_afresh) cpu = load_profile(cpu_file).cpu;
  if (!wanted.starts_afresh && !cpu && known.cpu != nullptr) cpu = known.cpu->profile();
  if (!cpu) {
    wanted.on_progress(fmt::format("Calibrating {} on {} thread(s) for {:.0f} s...", library.name(), known.threads,
                                   wanted.effort.seconds));
    time_on_cpu([&] { result.profile.cpu = profile_cpu(library, timer, wanted.effort); });
    if (!cpu) return result;
    save_cpu();
  }

  result.is_complete = true;
  if (!wanted.lapack.empty()) {
    wanted.on_progress("Timing LAPACK...");
    const Stopwatch stopwatch;
    for (const RoutineId id : wanted.lapack) {
      if (stopwatch.seconds() + 2 * kLapackCalibrationSeconds > wanted.lapack_seconds) break;
      bool is_timed = add_lapack_timings(device->timings, id, device_runner(offloader_));
      if (is_timed)
        time_on_cpu([&] { is_timed = add_lapack_timings(result.profile.cpu->timings, id, wanted.lapack_on_cpu); });
      result.is_complete &= is_timed;
    }
    save_cpu();
    save_device();
  }
  models_.adopt(library, known.threads, result.profile);
  return result;
}

}  // namespace blastoff
