#include "cli/commands.h"
#include "cli/question.h"
#include "cli/terminal.h"
#include "policy/start_up.h"

namespace blastoff {
namespace {

// How many such calls a new process would run on the CPU first.
Index calls_before_offloading(const Job& job, const Prediction& prediction, double start_up_seconds) {
  StartUpLedger ledger;
  auto calls = static_cast<Index>(std::ceil(kEarlyWork / job.work)) - 1;
  while (ledger.account(prediction, start_up_seconds) != StartUpStep::proceed) ++calls;
  return calls;
}

}  // namespace

int explain(const ExplainOptions& options) {
  Workbench& workbench = Workbench::open(options.program);
  const Settings& settings = workbench.settings;
  require_valid(settings);
  std::vector<Index> sizes;
  for (const std::string& text : options.sizes) std::ranges::copy(parse_sizes(text), std::back_inserter(sizes));
  Trial trial = trial_named(options.routine, sizes, options.flags);
  trial.accumulates = options.beta != 0;
  const Job job = job_of(trial);

  // Whatever the prediction, this is the most that the settings allow.
  const bool may_offload = settled_route(trial, settings, {1, 0}).route == Route::gpu;
  const bool needs_device = settings.profile.empty() && (may_offload || names_a_device(settings));
  const std::string no_device = needs_device ? workbench.open_device() : "";
  if (!no_device.empty() && names_a_device(settings)) throw std::runtime_error(no_device);

  const Models::Pair models = workbench.models_for(routine(trial.routine));
  const Prediction prediction = models.predict(job);
  const auto [route, rule_reason] = settled_route(trial, settings, prediction);
  const bool offloads = route == Route::gpu && no_device.empty();
  const std::string reason = no_device.empty() ? rule_reason : no_device;
  const bool counts_start_up = offloads && reason == kDeviceIsFaster && settings.start_up == StartUp::count;
  const Index calls_first =
      counts_start_up ? calls_before_offloading(job, prediction, models.start_up_seconds()) : 0;

  if (options.json) {
    Json json{{"routine", routine(trial.routine).name.data()}};
    const Index* size = trial.sizes.data();
    for (const Parameter parameter : size_parameters(routine(trial.routine))) json[name_of(parameter)] = *size++;
    json.update({{"work", job.work},
                 {"route", offloads ? "gpu" : "cpu"},
                 {"reason", reason},
                 {"predicted_cpu_seconds", prediction.cpu_seconds},
                 {"predicted_gpu_seconds", prediction.gpu_seconds},
                 {"profile", models.is_measured() ? "measured" : "assumed"},
                 {"start_up_seconds", models.start_up_seconds()},
                 {"calls_before_offloading", calls_first}});
    print_json(stdout, json);
    return EXIT_SUCCESS;
  }
  say("{} -> {}: {}", describe(trial), offloads ? "gpu" : "cpu", reason);
  if (!models.is_measured() || prediction.cpu_seconds == 0) return EXIT_SUCCESS;
  say("  cpu {:>9}   {}, {} thread{}", seconds_text(prediction.cpu_seconds), models.cpu->profile().library,
      models.threads, models.threads > 1 ? "s" : "");
  say("  gpu {:>9}   {}, copies included", seconds_text(prediction.gpu_seconds), models.device->profile().name);
  if (calls_first > 0) {
    say("The device takes {} to start, so a new process runs its first {} on the CPU.",
        seconds_text(models.start_up_seconds()),
        calls_first > 1 ? fmt::format("{} such calls", calls_first) : "such call");
  }
  return EXIT_SUCCESS;
}

}  // namespace blastoff
