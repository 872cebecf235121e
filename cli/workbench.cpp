#include "cli/workbench.h"

#include <filesystem>

#include "cli/terminal.h"

namespace blastoff {

std::string own_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

std::string shim_path() {
  const auto path = std::filesystem::path(own_folder()).parent_path() / "lib/libblastoff.so";
  if (!std::filesystem::exists(path)) throw std::runtime_error(path.string() + " is missing");
  return path;
}

Settings settings_for(const std::string& program) {
  return read_settings({secure_getenv, own_folder(), {program}});
}

void require_valid(const Settings& settings) {
  if (!settings.problems.empty()) throw std::runtime_error(settings.problems);
}

void require_writable_cache(const Settings& settings) {
  if (make_cache_folder(settings.cache_dir)) return;
  throw std::runtime_error("cannot write in the cache folder '" + settings.cache_dir + "'; set BLASTOFF_CACHE_DIR");
}

void require_held(const CalibrationLock& lock) {
  if (!lock.is_held())
    throw std::runtime_error("another process is calibrating this machine; try again when it is done");
}

// Never destroyed, because a driver must not be released at exit.
Workbench& Workbench::open(const std::string& program) {
  static auto* const instance = new Workbench(program);
  return *instance;
}

Workbench::Workbench(const std::string& program)
    : settings(settings_for(program)),
      models(settings, own_folder()),
      offloader(settings,
                [this](const std::string& message) {
                  if (!is_opening_) note("blastoff: warning: {}", message);
                }),
      preparer(settings, models, offloader,
               [](const std::string& message) { note("blastoff: warning: {}", message); }) {}

std::string Workbench::open_device() {
  is_opening_ = true;
  offloader.visit([](DeviceSession&) {});
  is_opening_ = false;
  return offloader.opening_fault();
}

void Workbench::require_device() {
  if (const std::string fault = open_device(); !fault.empty()) {
    throw std::runtime_error(fault + "; `blastoff doctor` suggests a fix");
  }
}

void Workbench::visit_device(const std::function<void(DeviceSession&)>& visitor) {
  if (const char* obstacle = offloader.visit(visitor)) throw std::runtime_error(obstacle);
}

const CpuLibrary& Workbench::cpu_library() {
  if (cpu_library_ == nullptr)
    cpu_library_ = &models.library_of(CpuLibrary::open(settings.cpu_blas).find(RoutineId::dgemm));
  return *cpu_library_;
}

Models Workbench::models_for(const Routine& routine) {
  if (!settings.profile.empty()) return models.find(CpuFunction{});
  const CpuTarget cpu{cpu_library().find(routine.id), cpu_library().find(RoutineId::dgemm)};
  if (const Models saved = models.find(cpu.gemm); !offloader.has_started() || offloader.unavailable() != nullptr)
    return saved;
  preparer.check_profile();
  Accounts unused;
  if (!models.find(cpu.gemm).is_measured()) {
    note("There is no profile of this machine yet. Calibrating, which takes a few seconds...");
    preparer.grant(Wish::calibrate, routine, cpu, unused);
    if (!models.find(cpu.gemm).is_measured())
      throw std::runtime_error("the calibration failed, or another process is making one");
  }
  // If this fails, the guess remains.
  if (routine.is_lapack()) preparer.grant(Wish::time_routine, routine, cpu, unused);
  return models.find(cpu.gemm);
}

}  // namespace blastoff
