#include "cli/helper/errand_runner.h"

#include <dlfcn.h>

#include "cpu_fallback/finder.h"
#include "prepare/calibrator.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

// Never destroyed, because a driver must not be released. The helper's own limit ends a worker that hangs.
Offloader& open_offloader(const Settings& settings) {
  static auto* const offloader = new Offloader(settings, [](const std::string&) {}, Patience{});
  return *offloader;
}

// Empty if the library cannot be loaded here with the program's threads. The program's calls then make its profile.
std::optional<CpuLibrary> open_as_in_program(const Errand& errand) try {
  if (errand.blas.empty()) return {};
  for (const char* variable : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "OMP_NUM_THREADS"})
    setenv(variable, std::to_string(errand.threads).c_str(), 1);
  const CpuLibrary library = CpuLibrary::open(errand.blas);
  return library.threads() == errand.threads ? std::optional(library) : std::nullopt;
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace

int compile_errands(const Settings& settings, const ErrandQueue& queue) try {
  Offloader& offloader = open_offloader(settings);
  if (const char* obstacle = offloader.visit([](DeviceSession&) {}))
    throw std::runtime_error(offloader.opening_fault().empty() ? obstacle : offloader.opening_fault());
  Calibrator calibrator(settings, offloader);
  while (const std::optional<Errand> errand = most_urgent(queue.list(), Errand::Kind::compile)) {
    // A routine that the device declines counts as compiled, so that the program finds out why.
    calibrator.compile(routine(errand->routine));
    if (!errand->is_awaited() && settings.profile.empty() && !calibrator.save_compiled({errand->routine}))
      throw std::runtime_error("the helper could not save a profile in " + settings.cache_dir);
    queue.remove(*errand);
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  queue.failure().store(describe(error));
  return EXIT_FAILURE;
}

int measure_errand(const Settings& settings, const Errand& errand) {
  const CacheLock lock(settings.cache_dir, kCalibrationLock);
  if (!lock.is_held()) return EXIT_FAILURE;
  const Routine& own = routine(errand.routine);
  Calibration wanted{.triangles = {own.precision}};
  const std::optional<CpuLibrary> library = open_as_in_program(errand);
  void* lapack = library && own.is_lapack() ? dlopen(errand.lapack.c_str(), RTLD_LAZY | RTLD_LOCAL) : nullptr;
  for (const bool wide : {true, false}) {
    if (lapack == nullptr || !wanted.lapack.empty()) break;
    const CpuFunction function = find_in_library(lapack, {own.id, {Convention::fortran, Affixes::none}}, wide);
    if (function.address == nullptr) continue;
    wanted.lapack = {own.id};
    wanted.lapack_on_cpu = cpu_runner(function);
  }
  try {
    Calibrator calibrator(settings, open_offloader(settings));
    return calibrator.calibrate(library ? &*library : nullptr, wanted).was_starved ? EXIT_FAILURE : EXIT_SUCCESS;
  } catch (const std::exception&) {
    return EXIT_SUCCESS;  // Another try would end alike, and the program does without timings.
  }
}

}  // namespace blastoff
