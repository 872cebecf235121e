#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workbench.h"
#include "prepare/kernel_search.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

constexpr double kShareOfEachCalibration = 0.12;
constexpr double kShareOfLapack = 0.25;
constexpr double kMostLapackSeconds = 20;

// Found out before the work, not after it.
void require_writable(const Settings& settings, const std::string& output) {
  require_writable_cache(settings);
  if (output.empty()) return;
  const auto path = std::filesystem::absolute(output);
  const bool exists = std::filesystem::exists(path);
  if (std::filesystem::is_directory(path)) throw std::runtime_error(output + " is a folder");
  if (access((exists ? path : path.parent_path()).c_str(), W_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + output);
  }
}

Json tune_kernel(DeviceSession& session, const Settings& settings, Precision precision, double seconds) {
  const char* type = opencl_type(precision);
  const auto [start, best, tried, possible] =
      search_tunings(session.device(), precision, settings, seconds, [&](const Candidate& candidate) {
        note("  {} {:<44}{}", type, candidate.tuning.text(),
             candidate.fault.empty() ? flops_text(candidate.flops) : "rejected: " + candidate.fault);
      });
  if (best.flops == 0) throw std::runtime_error(fmt::format("no {} kernel passed the check: {}", type, best.fault));
  if (!save_tuning(session.device().info, precision, best.tuning, settings.cache_dir)) {
    throw std::runtime_error("cannot save in " + settings.cache_dir);
  }
  return {{"type", type},        {"parameters", best.tuning.text()},
          {"flops", best.flops}, {"flops_before", start.flops},
          {"tried", tried},      {"possible", possible}};
}

// Only the portable kernel has parameters.
Json tune_kernels(DeviceSession& session, const Settings& settings, double seconds) {
  std::vector<Precision> tunable;
  for (const Precision precision : {Precision::d, Precision::s}) {
    const GemmKernels* in_use = session.kernels().gemm(precision);
    if (in_use != nullptr && !in_use->variant().tuning) {
      note("The {} kernel has no parameters to search.", in_use->variant().description());
    } else if (session.device().info.supports(precision)) {
      tunable.push_back(precision);
    }
  }
  Json results = Json::array();
  const Stopwatch stopwatch;
  for (const Precision precision : tunable) {
    const double share = (seconds - stopwatch.seconds()) / static_cast<double>(tunable.size() - results.size());
    note("Searching {} kernels for up to {:.0f} s:", opencl_type(precision), std::max(0.0, share));
    results.push_back(tune_kernel(session, settings, precision, share));
  }
  session.forget_kernels();
  return results;
}

// It times as many LAPACK operations as the time allows. A program that needs another times it then.
Profile calibrate(Workbench& workbench, const Effort& effort, const std::vector<Precision>& triangles,
                  double lapack_seconds) {
  const CpuLibrary& library = workbench.cpu_library();
  Calibration wanted{.effort = effort,
                     .triangles = triangles,
                     .lapack_on_cpu = cpu_runner(library),
                     .lapack_seconds = lapack_seconds,
                     .starts_afresh = true,
                     .on_progress = [](const std::string& message) { note("{}", message); }};
  for (const Routine& routine : kRoutines) {
    if (routine.is_lapack() && routine.precision == triangles.front()) wanted.lapack.push_back(routine.id);
  }
  const Calibrator::Result result = workbench.calibrator.calibrate(&library, wanted);
  if (!result.profile.device || !result.profile.cpu)
    throw std::runtime_error("the calibration failed: no trial call ran");
  if (result.profile.device->timings.empty() || result.profile.cpu->timings.empty())
    throw std::runtime_error(fmt::format("{}; run this again while the machine is quiet", kStarvedText));
  if (!result.is_saved) throw std::runtime_error("cannot save in " + workbench.settings.cache_dir);
  return result.profile;
}

}  // namespace

int tune(const TuneOptions& options) {
  const Stopwatch stopwatch;
  Workbench& workbench = Workbench::open();
  const Settings& settings = workbench.settings;
  require_valid(settings);
  require_writable(settings, options.output);
  workbench.cpu_library();
  workbench.require_device();
  const std::unique_ptr<CacheLock> lock = lock_for_calibrating(settings);

  Effort effort = kFullCalibration;
  effort.seconds = std::clamp(options.seconds * kShareOfEachCalibration, kQuickCalibration.seconds, effort.seconds);
  const double lapack_seconds = std::min(options.seconds * kShareOfLapack, kMostLapackSeconds);
  std::vector<Precision> triangles;
  Json kernels;
  workbench.visit_device([&](DeviceSession& session) {
    note("Compiling kernels for {}...", session.device().info.name);
    for (const Precision precision : {Precision::d, Precision::s, Precision::z, Precision::c}) {
      if (!triangles.empty() && stopwatch.seconds() > options.seconds / 6) break;
      if (session.device().info.supports(precision)) triangles.push_back(precision);
      const Call solve = arguments_of({routine_for(Operation::trsm, precision), {1, 1}});
      session.build_kernels(solve.routine(), *make_job(solve));
    }
    // Some time is left for the last candidate, and for compiling the winners.
    kernels = tune_kernels(session, settings,
                           (options.seconds - stopwatch.seconds() - 2 * effort.seconds - lapack_seconds) * 0.85);
  });
  const Profile profile = calibrate(workbench, effort, triangles, lapack_seconds);
  if (!options.output.empty() && !(std::ofstream(options.output) << format_profile(profile) << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + options.output);
  }

  if (options.json) {
    print_json(stdout, {{"device", profile.device->name},
                        {"kernels", kernels},
                        {"device_timings", profile.device->timings.size()},
                        {"cpu_timings", profile.cpu->timings.size()},
                        {"cache_dir", settings.cache_dir}});
    return EXIT_SUCCESS;
  }
  for (const Json& kernel : kernels) {
    say("{}: {}, at {} (it was {}); {} of {} candidates tried", kernel["type"].get<std::string>(),
        kernel["parameters"].get<std::string>(), flops_text(kernel["flops"]), flops_text(kernel["flops_before"]),
        kernel["tried"].get<int>(), kernel["possible"].get<int>());
  }
  say("Timed {} calls on {} and {} on the CPU. Saved in {}", profile.device->timings.size(), profile.device->name,
      profile.cpu->timings.size(), settings.cache_dir);
  return EXIT_SUCCESS;
}

}  // namespace blastoff
