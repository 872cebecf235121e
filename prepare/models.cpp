#include "prepare/models.h"

#include <pthread.h>

#include "host/caller_thread.h"
#include "policy/sharing.h"
#include "prepare/inside_engine.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

Models* the_models = nullptr;

// Threaded routines take more stack than the one that the program called may.
void time_on_cpu(const std::function<void()>& timing) {
  run_on_large_stack([&] {
    const InsideEngine inside;
    timing();
  });
}

}  // namespace

Prediction Models::Pair::predict(const Job& job) const {
  if (job.work == 0 || job.cpu_only != nullptr) return {};
  if (is_measured()) return (shares_calls ? predict_shared : blastoff::predict)(*cpu, *device, job.task);
  return blastoff::predict(CpuModel::assumed(threads), DeviceModel::assumed(), job.task);
}

double Models::Pair::start_up_seconds() const {
  return device != nullptr ? device->profile().start_up_seconds : DeviceModel::assumed().profile().start_up_seconds;
}

Models::Models(Settings& settings, const std::string& own_folder) : settings_(settings) {
  if (!settings.profile.empty()) read_named_profile(settings, own_folder);
  // The handlers come last, because they cannot be taken back if the constructor throws.
  the_models = this;
  pthread_atfork([] { the_models->mutex_.lock(); }, [] { the_models->mutex_.unlock(); },
                 [] {
                   the_models->calibrating_ = false;
                   the_models->mutex_.unlock();
                 });
}

void Models::read_named_profile(Settings& settings, const std::string& own_folder) {
  try {
    const Profile profile = read_profile(settings.profile, own_folder);
    named_ = {&cpus_.emplace_back(*profile.cpu), &devices_.emplace_back(*profile.device), profile.cpu->threads,
              settings.shares_calls()};
    if (const auto& cap = settings.device_memory) {
      devices_.back().cap_memory(
          static_cast<double>(cap->bytes(std::llround(std::min(profile.device->memory_bytes, 1e18)))));
    }
  } catch (const std::runtime_error& error) {
    settings.add_problem((settings.profile_origin.empty() ? "" : settings.profile_origin + ": ") + error.what());
  }
}

const CpuLibrary& Models::library_of(const CpuFunction& gemm) {
  std::unique_lock lock(mutex_);
  if (const auto known = by_gemm_.find(gemm.address); known != by_gemm_.end()) return *known->second;
  lock.unlock();
  const CpuLibrary library(gemm);
  lock.lock();
  return *(by_gemm_[gemm.address] = &libraries_.try_emplace(library.path(), library).first->second);
}

void Models::adopt(const CpuLibrary& library, int threads, const Profile& profile) {
  const std::lock_guard lock(mutex_);
  const CpuModel*& cpu = cpu_[{&library, threads}];
  if (profile.cpu) cpu = &cpus_.emplace_back(*profile.cpu);
  if (profile.device) device_ = &devices_.emplace_back(*profile.device);
  device_was_sought_ = true;
}

Models::Pair Models::find(const CpuFunction& gemm) {
  if (named_.is_measured()) return named_;
  if (gemm.address == nullptr) return {};
  const CpuLibrary& library = library_of(gemm);
  const int threads = library.threads();
  std::unique_lock lock(mutex_);
  if (!cpu_.contains({&library, threads})) {
    const bool seek_device = !device_was_sought_;
    lock.unlock();
    adopt(library, threads,
          {load_profile(cpu_profile_file(settings_, library, threads)).cpu,
           seek_device ? load_profile(device_profile_file(settings_)).device : std::nullopt});
    lock.lock();
  }
  return {cpu_[{&library, threads}], device_, threads, settings_.shares_calls()};
}

bool Models::check_device(Offloader& offloader) {
  if (named_.is_measured() || device_is_checked_.exchange(true)) return false;
  offloader.visit([&](DeviceSession&) {
    const DeviceModel* model = device_;
    if (model != nullptr && model->profile().identity != offloader.team().identity()) device_ = nullptr;
  });
  return true;
}

bool Models::calibrate_device(Precision precision, Offloader& offloader, TrialTimer& timer) {
  std::optional<std::string> identity;
  offloader.visit([&](DeviceSession& session) {
    identity = offloader.team().identity();
    if (!session.device().info.supports(precision)) precision = Precision::s;
  });
  // A rank's file is named after the device that opens. Another process may have saved it since we looked.
  const CacheFile file = device_profile_file(settings_);
  Profile profile = load_profile(file);
  if (!profile.device || profile.device->identity != identity) {
    profile = {.device = profile_device(offloader, timer, kQuickCalibration, {precision})};
    if (!profile.device) return false;
    file.store(format_profile(profile));
  }
  const std::lock_guard lock(mutex_);
  device_ = &devices_.emplace_back(*profile.device);
  device_is_checked_ = true;
  return true;
}

Models::Calibration Models::if_alone(const std::function<Calibration()>& calibration) {
  if (is_inside_dynamic_linker() || calibrating_.exchange(true)) return Calibration::not_now;
  const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> until_done(
      &calibrating_, [](std::atomic<bool>* flag) { *flag = false; });
  const CalibrationLock lock(settings_.cache_dir);
  return lock.is_held() ? calibration() : Calibration::not_now;
}

Models::Calibration Models::calibrate(const CpuFunction& gemm, Precision precision, Offloader& offloader) {
  return if_alone([&] {
    TrialTimer timer(kQuickCalibration.array_bytes);
    const Pair known = find(gemm);
    if (known.device == nullptr && !calibrate_device(precision, offloader, timer)) return Calibration::impossible;
    if (known.cpu != nullptr) return Calibration::done;

    const CpuLibrary& library = library_of(gemm);
    const CacheFile file = cpu_profile_file(settings_, library, known.threads);
    Profile profile{load_profile(file).cpu};
    if (!profile.cpu) {
      time_on_cpu([&] { profile.cpu = profile_cpu(library, timer, kQuickCalibration); });
      if (!profile.cpu) return Calibration::impossible;
      file.store(format_profile(profile));
    }
    adopt(library, known.threads, profile);
    return Calibration::done;
  });
}

Models::Calibration Models::calibrate_lapack(const CpuFunction& gemm, RoutineId id, const CpuFunction& on_cpu,
                                             Offloader& offloader) {
  check_device(offloader);
  return if_alone([&] {
    const Pair known = find(gemm);
    if (!known.is_measured()) return Calibration::not_now;
    const CpuLibrary& library = library_of(gemm);
    const CacheFile cpu_file = cpu_profile_file(settings_, library, known.threads);
    const CacheFile device_file = device_profile_file(settings_);
    // Another process may have added to them since we looked.
    Profile profile{load_profile(cpu_file).cpu.value_or(known.cpu->profile()), load_profile(device_file).device};
    if (!profile.device || profile.device->identity != known.device->profile().identity)
      profile.device = known.device->profile();

    bool is_timed = add_lapack_timings(profile.device->timings, id, device_runner(offloader));
    if (is_timed) time_on_cpu([&] { is_timed = add_lapack_timings(profile.cpu->timings, id, cpu_runner(on_cpu)); });
    if (!is_timed) return Calibration::impossible;
    cpu_file.store(format_profile({.cpu = profile.cpu}));
    device_file.store(format_profile({.device = profile.device}));
    adopt(library, known.threads, profile);
    return Calibration::done;
  });
}

}  // namespace blastoff
