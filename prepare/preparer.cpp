#include "prepare/preparer.h"

#include <unistd.h>

#include "host/caller_thread.h"
#include "prepare/profile_store.h"

namespace blastoff {

Preparer::Preparer(const Settings& settings, ModelStore& models, Offloader& offloader,
                   const std::string& own_folder, Warn warn, Warn report)
    : settings_(settings),
      models_(models),
      offloader_(offloader),
      warn_(std::move(warn)),
      report_(std::move(report)),
      helper_(settings, own_folder),
      backlog_(settings, helper_, warn_) {}

Situation Preparer::situation_for(const Routine& routine, const Routine& kernels, const CpuFunction& gemm) {
  refresh();
  Situation situation{.models = models_.find(gemm),
                      .device_obstacle = offloader_.unavailable(),
                      .waits_to_prepare = waits_to_prepare(),
                      .may_calibrate = !calibration_has_failed_,
                      .may_time_routine = !timing_has_failed_[index_of(routine.operation)]};
  // Until it is calibrated, a device has speeds only for the kernels that have been compiled.
  const DeviceModel*& device = situation.models.device;
  if (device != nullptr && !device->is_calibrated() &&
      !device->profile().compiled.contains(routine_for(Operation::gemm, real_part(routine.precision))))
    device = nullptr;
  if (!settings_.dry_run) situation.lacks_kernels = lacks_kernels(kernels, device);
  if (sharing_ranks_ > 0) situation.sharing_ranks = sharing_ranks_;
  return situation;
}

const char* Preparer::lacks_kernels(const Routine& routine, const DeviceModel* device) const {
  if (waits_to_prepare()) {
    if (device != nullptr) return nullptr;
    return calibration_has_failed_ ? "the device could not be calibrated"
                                   : "the calibration has to wait, or failed";
  }
  const RoutineId representative = representative_of(routine);
  const bool is_listed =
      device != nullptr && (!settings_.profile.empty() || device->profile().compiled.contains(representative));
  return is_listed && kernels_[index_of(representative)] != Kernels::missing ? nullptr : backlog_.status(routine);
}

// Only a process that has sent the helper an errand takes up changes to the profile.
void Preparer::refresh() {
  const std::optional<Backlog::News> news = backlog_.news();
  if (!news) return;
  if (news->failure && offloader_.has_started()) warn_("some calls stay on the CPU: " + *news->failure);
  if (news->failure) offloader_.do_without_device(*news->failure);
  for (const std::string& path : models_.reload()) report_("this run has taken up the changes in " + path);
  for (const RoutineId id : news->compiled) {
    offloader_.forget_miss(routine(id));
    Kernels missing = Kernels::missing;
    kernels_of(routine(id)).compare_exchange_strong(missing, Kernels::compile_here);
  }
}

const char* Preparer::await_briefly(const Routine& routine, double seconds) {
  if (waits_to_prepare()) return await_kernels(routine);
  const Readiness readiness = offloader_.await(routine, seconds);
  if (readiness == Readiness::loading) return kDeviceIsLate;
  // If the helper has been at work and a kernel is still missing, that kernel fails to compile and has a
  // substitute.
  if (readiness == Readiness::ready || kernels_of(routine) == Kernels::compile_here) return nullptr;
  kernels_of(routine) = Kernels::missing;
  return backlog_.status(routine);
}

const char* Preparer::await_kernels(const Routine& routine) {
  constexpr const char* kUnusable = "the helper failed while it was compiling the kernels";
  std::atomic<Kernels>& kernels = kernels_of(routine);
  if (kernels == Kernels::unusable) return kUnusable;
  if (!settings_.helper || kernels == Kernels::compile_here) return nullptr;
  if (const char* obstacle = offloader_.await_opening()) return obstacle;
  // Kernels that are still loading are waited for as the call is run, where a driver that hangs is reported.
  if (offloader_.await(routine, std::numeric_limits<double>::infinity()) != Readiness::not_compiled) return nullptr;

  const ErrandQueue queue = ErrandQueue::of_process(settings_);
  const Errand errand{.kind = Errand::Kind::compile, .routine = representative_of(routine), .busy_share = 1};
  try {
    helper_.send(queue, errand);
  } catch (const std::runtime_error&) {
    kernels = Kernels::compile_here;
    return nullptr;
  }
  if (HelperLink::await(queue, errand) == HelperLink::Ending::interrupted)
    return "a signal came while the kernels were being compiled";
  // What ended the helper would end the program too. Any other failure may be the helper's alone.
  const std::string failure = queue.failure().load().value_or("");
  if (failure.starts_with(kHelperCrashed)) {
    warn_("some calls stay on the CPU: " + failure);
    kernels = Kernels::unusable;
    return kUnusable;
  }
  offloader_.forget_miss(routine);
  kernels = Kernels::compile_here;
  return nullptr;
}

void Preparer::check_profile() {
  if (settings_.profile.empty() && offloader_.is_open() && !profile_is_checked_.exchange(true))
    models_.drop_device_unless(offloader_.identity());
}

void Preparer::grant(Wish wish, const Routine& routine, const CpuTarget& cpu, Accounts& accounts) {
  if (wish != Wish::count_ranks) return measure(wish, routine, cpu, accounts);
  // Opening the device saves the list. A dry run opens nothing, so it supposes one device.
  if (!ranks_on_own_device(settings_) && !settings_.dry_run) offloader_.await_opening();
  sharing_ranks_ = ranks_on_own_device(settings_).value_or(settings_.placement.local_ranks);
}

void Preparer::measure(Wish wish, const Routine& routine, const CpuTarget& cpu, Accounts& accounts) {
  if (offloader_.unavailable() != nullptr || offloader_.is_hung()) return;
  std::string cause = "no trial call ran";
  std::optional<Calibrator::Result> result = Calibrator::Result{};
  try {
    Calibration wanted{.triangles = {routine.precision}};
    std::vector<RoutineId> to_compile;
    if (wish == Wish::time_routine) {
      wanted.lapack = to_compile = {routine.id};
      wanted.lapack_on_cpu = cpu_runner(cpu.routine);
    } else if (situation_for(routine, routine, cpu.gemm).models.device == nullptr) {
      to_compile = {RoutineId::sgemm, RoutineId::dgemm, routine_for(Operation::trsm, routine.precision)};
    }
    for (const RoutineId id : to_compile) {
      if (await_kernels(blastoff::routine(id)) != nullptr) return;
    }
    result = calibrate_if_alone(cpu.gemm, wanted);
  } catch (const std::exception& error) {
    cause = describe(error);
  }
  if (!result || offloader_.is_hung()) return;

  if (result->is_complete && offloader_.has_started()) accounts.start_up.mark_paid();
  if (result->is_complete && result->is_saved)
    report_("this run has measured the machine, in " + settings_.cache_dir);
  if (wish == Wish::time_routine) {
    if (!result->is_complete || result->was_starved) timing_has_failed_[index_of(routine.operation)] = true;
  } else if (!result->is_complete && offloader_.unavailable() == nullptr) {
    calibration_has_failed_ = true;
    warn_("calls stay on the CPU, because the calibration failed: " + cause);
  }
}

// Empty if it has to wait.
std::optional<Calibrator::Result> Preparer::calibrate_if_alone(const CpuFunction& gemm, const Calibration& wanted) {
  if (is_inside_dynamic_linker() || calibrating_process_.exchange(getpid()) == getpid()) return {};
  const auto clear = [](std::atomic<pid_t>* process) { *process = 0; };
  const std::unique_ptr<std::atomic<pid_t>, decltype(clear)> until_done(&calibrating_process_);
  const CacheLock lock(settings_.cache_dir, kCalibrationLock);
  if (!lock.is_held()) return {};
  const CpuLibrary& library = models_.library_of(gemm);
  Calibrator::Result result = Calibrator(settings_, offloader_).calibrate(&library, wanted, models_.find(library));
  models_.adopt(library, library.threads(), result.profile);
  return result;
}

}  // namespace blastoff
