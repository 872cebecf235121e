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

bool ModelStore::load(const CacheFile& file, const std::optional<CpuKey>& cpu) {
  const std::optional<std::string> text = file.load();
  const std::string hash = hash_of(text.value_or(""));
  std::unique_lock lock(mutex_);
  const auto is_known = [&](const Source& source) { return source.path == file.path() && source.cpu == cpu; };
  if (std::ranges::any_of(sources_, [&](const Source& source) { return is_known(source) && source.hash == hash; }))
    return false;
  lock.unlock();
  const Profile profile = parse_saved_profile(text);
  lock.lock();
  if (cpu) {
    const CpuModel*& model = cpu_[*cpu];
    if (profile.cpu) model = &cpus_.emplace_back(*profile.cpu);
  } else {
    if (profile.device) device_ = &devices_.emplace_back(*profile.device);
    device_was_sought_ = true;
  }
  std::erase_if(sources_, is_known);
  sources_.push_back({file.path(), hash, cpu});
  return cpu ? profile.cpu.has_value() : profile.device.has_value();
}

// A rank's device part gets its final name once the devices have been listed.
std::vector<std::string> ModelStore::reload() {
  std::unique_lock lock(mutex_);
  std::vector<Source> sources = sources_;
  lock.unlock();
  std::vector<std::string> changed;
  for (const Source& source : sources) {
    const bool may_be_renamed = !source.cpu && settings_.placement.shares_host();
    const CacheFile file = may_be_renamed ? device_profile_file(settings_) : CacheFile(source.path);
    if (load(file, source.cpu)) changed.push_back(file.path());
  }
  return changed;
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
    if (seek_device) load(device_profile_file(settings_), {});
    load(cpu_profile_file(settings_, library, threads), CpuKey{&library, threads});
    lock.lock();
  }
  return {cpu_[{&library, threads}], device_, threads};
}

}  // namespace blastoff
