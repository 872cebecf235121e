#include "prepare/model_store.h"

#include <pthread.h>
#include <cmath>

#include "prepare/profile_store.h"
#include "routines/trial_call.h"

namespace blastoff {
namespace {

ModelStore* the_store = nullptr;

}  // namespace

ModelStore::ModelStore(Settings& settings, const std::string& own_folder) : settings_(settings) {
  if (!settings.profile.empty()) read_named_profile(settings, own_folder);
  // The handlers come last, because they cannot be taken back if the constructor throws.
  the_store = this;
  const auto unlock = [] { the_store->mutex_.unlock(); };
  pthread_atfork([] { the_store->mutex_.lock(); }, unlock, unlock);
}

void ModelStore::read_named_profile(Settings& settings, const std::string& own_folder) try {
  const Profile profile = read_profile(settings.profile, own_folder, workload_of_trial);
  DeviceModel& device = devices_.emplace_back(*profile.device);
  if (const auto& cap = settings.device_memory)
    device.cap_memory(static_cast<double>(cap->bytes(std::llround(std::min(profile.device->memory_bytes, 1e18)))));
  named_ = {&cpus_.emplace_back(*profile.cpu), &device, profile.cpu->threads};
} catch (const std::runtime_error& error) {
  settings.add_problem((settings.profile_origin.empty() ? "" : settings.profile_origin + ": ") + error.what());
}

const CpuLibrary& ModelStore::library_of(const CpuFunction& gemm) {
  std::unique_lock lock(mutex_);
  if (const auto known = by_gemm_.find(gemm.address); known != by_gemm_.end()) return *known->second;
  lock.unlock();
  const CpuLibrary library(gemm);
  lock.lock();
  const CpuLibrary& kept = libraries_.try_emplace(library.path(), library).first->second;
  by_gemm_[gemm.address] = &kept;
  return kept;
}

void ModelStore::adopt(const CpuLibrary& library, int threads, const Profile& profile) {
  const std::lock_guard lock(mutex_);
  const CpuModel*& cpu = cpu_[{&library, threads}];
  if (profile.cpu) cpu = &cpus_.emplace_back(*profile.cpu);
  if (profile.device) device_ = &devices_.emplace_back(*profile.device);
  device_was_sought_ = true;
}

void ModelStore::drop_device_unless(const std::string& identity) {
  const DeviceModel* model = device_;
  if (model != nullptr && model->profile().identity != identity) device_ = nullptr;
}

Models ModelStore::find(const CpuFunction& gemm) {
  return named_.is_measured() || gemm.address == nullptr ? named_ : find(library_of(gemm));
}

Models ModelStore::find(const CpuLibrary& library) {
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
  return {cpu_[{&library, threads}], device_, threads};
}

}  // namespace blastoff
