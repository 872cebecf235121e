#include "cli/workbench.h"

#include <filesystem>

#include "cli/terminal.h"
#include "core/text.h"

namespace blastoff {
namespace {

constexpr double kDriverPatienceSeconds = 60;

}  // namespace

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

std::optional<Misspelling> misspelt_variable() {
  const std::vector<std::string> known = variable_names();
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string name(*variable, std::strcspn(*variable, "="));
    if (upper_case(name).starts_with("BLASTOFF_") && !std::ranges::contains(known, name))
      return Misspelling{"nothing reads the variable " + name,
                         "the nearest name is " + nearest(upper_case(name), known)};
  }
  return {};
}

void require_writable_cache(const Settings& settings) {
  if (make_cache_folder(settings.cache_dir)) return;
  throw std::runtime_error("cannot write in the cache folder '" + settings.cache_dir + "'; set BLASTOFF_CACHE_DIR");
}

std::unique_ptr<CacheLock> lock_for_calibrating(const Settings& settings) {
  constexpr double kPatienceSeconds = 15;
  std::unique_ptr<CacheLock> lock = await_lock(settings, kCalibrationLock, kPatienceSeconds);
  if (!lock->is_held())
    throw std::runtime_error("another process is calibrating this machine; try again when it is done");
  return lock;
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
                },
                {.opening_seconds = kDriverPatienceSeconds}) {}

std::string Workbench::open_device() {
  is_opening_ = true;
  const char* obstacle = offloader.visit([](DeviceSession&) {});
  is_opening_ = false;
  return obstacle == kDeviceIsLate ? "the driver does not answer" : offloader.opening_fault();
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
  const CpuLibrary& library = cpu_library();
  if (const Models saved = models.find(library); !offloader.is_open()) return saved;
  models.drop_device_unless(offloader.identity());
  const Models known = models.find(library);
  if (known.is_calibrated() && !routine.is_lapack()) return known;
  if (!known.is_calibrated())
    note("There is no profile of this machine yet. Calibrating, which takes a few seconds...");
  Calibration wanted{.triangles = {routine.precision}, .lapack_on_cpu = cpu_runner(library)};
  if (routine.is_lapack()) wanted.lapack = {routine.id};  // If this fails, the guess remains.
  const std::unique_ptr<CacheLock> lock = lock_for_calibrating(settings);
  const Calibrator::Result result = calibrator.calibrate(&library, wanted, known);
  if (!result.profile.cpu || !result.profile.device) throw std::runtime_error("the calibration failed");
  if (result.was_starved) note("blastoff: warning: {}", kStarvedText);
  models.adopt(library, library.threads(), result.profile);
  return models.find(library);
}

}  // namespace blastoff
