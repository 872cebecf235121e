#include <unistd.h>

#include "cli/commands.h"
#include "cli/question.h"
#include "cli/terminal.h"

namespace blastoff {
namespace {

constexpr int kRuns = 5;
constexpr double kEnoughSeconds = 0.3;
// The default sizes end once a route has taken this long, since the next would take eight times more.
constexpr double kLongestSeconds = 0.5;
constexpr const char* kRow = "{:<34}{:>10}{:>15}{:>10}{:>15}{:>10}  {}";

// The timer may hold three arrays of floats and three of doubles.
bool fits_in_memory(const Trial& trial) {
  const Index memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return largest_matrix_bytes(trial) <= static_cast<double>(memory) / 8;
}

std::vector<Trial> trials_of(const std::string& name, const std::vector<std::string>& sizes) {
  const Routine& row = routine(trial_named(name, {1}, "").routine);
  if (!descriptor_of(row).is_timed)
    throw std::runtime_error(std::string(row.name.data()) + " is not a standard level-3 or LAPACK routine");
  std::vector<Trial> trials;
  for (const std::string& size : sizes) {
    if (!fits_in_memory(trials.emplace_back(trial_named(name, parse_sizes(size), "")))) {
      throw std::runtime_error(describe(trials.back()) +
                               " is too large: an operand may take an eighth of the memory");
    }
    if (demand_of(trials.back()).work == 0)
      throw std::runtime_error(describe(trials.back()) + " has nothing to time");
  }
  for (Index size = 64; sizes.empty() && size <= 8192; size *= 2) {
    if (const Trial trial = trial_named(name, {size}, ""); fits_in_memory(trial)) trials.push_back(trial);
  }
  return trials;
}

}  // namespace

int bench(const BenchOptions& options) {
  Workbench& workbench = Workbench::open();
  require_valid(workbench.settings);
  std::vector<std::vector<Trial>> series;
  Index array_bytes = 0;
  for (const std::string& name : options.routines) {
    for (const Trial& trial : series.emplace_back(trials_of(name, options.sizes))) {
      array_bytes = std::max(array_bytes, static_cast<Index>(largest_matrix_bytes(trial)));
    }
  }
  const CpuLibrary& library = workbench.cpu_library();
  workbench.require_device();
  Models models;
  for (const std::vector<Trial>& trials : series) models = workbench.models_for(routine(trials.front().routine));
  std::string device;
  workbench.visit_device([&](DeviceSession& session) { device = session.device().info.name; });
  note("{} against {} on {} thread(s), from host memory to host memory", device, library.name(), library.threads());
  if (!options.json) say(kRow, "call", "cpu", "", "gpu", "", "speed-up", "route");

  TrialTimer timer(array_bytes);
  const Runner on_device = device_runner(workbench.offloader);
  Json rows = Json::array();
  for (const std::vector<Trial>& trials : series) {
    timer.time(trial_named(routine(trials.front().routine).name.data(), {8}, ""), on_device, 1, 0);  // It compiles.
    for (const Trial& trial : trials) {
      if (options.json) note("timing {}", describe(trial));
      const auto gpu = timer.time(trial, on_device, kRuns, kEnoughSeconds);
      const auto cpu = timer.time(trial, cpu_runner(library), kRuns, kEnoughSeconds);
      if (!cpu || !gpu)
        throw std::runtime_error(fmt::format("the {} cannot run {}", gpu ? "CPU BLAS" : "device", describe(trial)));
      const Decision decision = decide_for(trial, workbench.settings, models);
      const Forecast& prediction = decision.forecast;
      const char* route = decision.offload ? "gpu" : "cpu";
      const double operations = prediction.work * (is_complex(routine(trial.routine).precision) ? 8 : 2);
      if (!options.json) {
        say(kRow, describe(trial), seconds_text(*cpu), flops_text(operations / *cpu), seconds_text(*gpu),
            flops_text(operations / *gpu), fmt::format("{:.2f}x", *cpu / *gpu), route);
      }
      rows.push_back({{"routine", routine(trial.routine).name.data()},
                      {"sizes", trial.sizes},
                      {"cpu_seconds", *cpu},
                      {"gpu_seconds", *gpu},
                      {"predicted_cpu_seconds", prediction.cpu_seconds},
                      {"predicted_gpu_seconds", prediction.gpu_seconds},
                      {"route", route}});
      if (options.sizes.empty() && std::max(*cpu, *gpu) > kLongestSeconds) break;
    }
  }
  if (options.json)
    print_json(stdout,
               {{"device", device}, {"cpu_blas", library.path()}, {"threads", library.threads()}, {"calls", rows}});
  return EXIT_SUCCESS;
}

}  // namespace blastoff
