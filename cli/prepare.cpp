#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workbench.h"
#include "policy/routine_names.h"
#include "policy/setting_table.h"

namespace blastoff {
namespace {

// Double precision comes first, because a LAPACK operation is timed in the first of its precisions.
std::vector<RoutineId> routines_to_prepare(const std::vector<std::string>& patterns) {
  RoutineSet named;
  for (const std::string& pattern : patterns) {
    try {
      named |= routines_named(pattern);
    } catch (const BadValue& error) {
      throw std::runtime_error(complaint("the routine", pattern, error));
    }
  }
  std::vector<RoutineId> found;
  for (const Routine& row : kRoutines) {
    if (named[index_of(row.id)] && can_be_observed(row)) found.push_back(row.id);
  }
  if (found.empty())
    throw std::runtime_error("only standard level 3, LAPACK, gemv, symv, trmv and trsv can be prepared");
  std::stable_partition(found.begin(), found.end(),
                        [](RoutineId id) { return routine(id).precision == Precision::d; });
  return found;
}

}  // namespace

int prepare(const PrepareOptions& options) {
  Workbench& workbench = Workbench::open();
  const Settings& settings = workbench.settings;
  require_valid(settings);
  const std::vector<RoutineId> wanted = routines_to_prepare(options.routines);
  require_writable_cache(settings);
  const CpuLibrary& library = workbench.cpu_library();
  workbench.require_device();
  const std::unique_ptr<CacheLock> lock = lock_for_calibrating(settings);

  Calibration calibration{.lapack_on_cpu = cpu_runner(library),
                          .on_progress = [](const std::string& message) { note("{}", message); }};
  note("Compiling the kernels of {} routine(s)...", wanted.size());
  std::vector<RoutineId> compiled;
  std::vector<RoutineId> thin_compiled;
  for (const RoutineId id : wanted) {
    const Routine& row = routine(id);
    if (!workbench.calibrator.compile(row)) continue;
    compiled.push_back(id);
    const RoutineId thin = routine_for(Operation::gemv, row.precision);
    if (has_thin_calls(row) && workbench.calibrator.compile(routine(thin))) thin_compiled.push_back(thin);
    if (row.is_lapack() && library.find(id).address != nullptr) calibration.lapack.push_back(id);
    if (std::ranges::count(calibration.triangles, row.precision) == 0)
      calibration.triangles.push_back(row.precision);
  }
  if (compiled.empty()) throw std::runtime_error("the device ran none of these routines");

  const Calibrator::Result result = workbench.calibrator.calibrate(&library, calibration);
  if (!result.is_complete) throw std::runtime_error("the calibration failed: a trial call did not run");
  if (!result.is_saved || !workbench.calibrator.save_compiled(compiled) ||
      !workbench.calibrator.save_compiled(thin_compiled))
    throw std::runtime_error("cannot save in " + settings.cache_dir);
  if (result.was_starved) note("blastoff: warning: {}; programs can offload, but more cautiously", kStarvedText);

  if (options.json) {
    print_json(stdout,
               {{"routines", compiled.size()}, {"cpu_blas", library.path()}, {"cache_dir", settings.cache_dir}});
  } else {
    say("Prepared {} routine(s) for {} on {} thread(s). Saved in {}", compiled.size(), library.path(),
        library.threads(), settings.cache_dir);
  }
  return EXIT_SUCCESS;
}

}  // namespace blastoff
