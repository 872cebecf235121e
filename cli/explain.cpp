#include <cmath>

#include "cli/commands.h"
#include "cli/question.h"
#include "cli/terminal.h"

namespace blastoff {
namespace {

// How many such calls a new process would run on the CPU first.
Index calls_before_offloading(const Trial& trial, Settings& settings, const Models& models) {
  auto calls = static_cast<Index>(std::ceil(kEarlyWork / demand_of(trial).work)) - 1;
  const Forecast forecast = decide_for(trial, settings, models).forecast;
  StartUpAccount account;
  while (account.add({forecast.cpu_seconds, forecast.gpu_seconds}, models.start_up_seconds()) !=
         StartUpStep::proceed)
    ++calls;
  return calls;
}

}  // namespace

int explain(const ExplainOptions& options) {
  Workbench& workbench = Workbench::open(options.program);
  Settings& settings = workbench.settings;
  require_valid(settings);
  std::vector<Index> sizes;
  for (const std::string& text : options.sizes) std::ranges::copy(parse_sizes(text), std::back_inserter(sizes));
  Trial trial = trial_named(options.routine, sizes, options.flags);
  trial.accumulates = options.beta != 0;

  const Decision by_rules = decide_for(trial, settings, {});
  const bool may_offload = by_rules.offload || by_rules.needs_models;
  const bool needs_device = settings.profile.empty() && (may_offload || names_a_device(settings));
  const std::string no_device = needs_device ? workbench.open_device() : "";
  if (!no_device.empty() && names_a_device(settings)) throw std::runtime_error(no_device);

  const Models models = workbench.models_for(routine(trial.routine));
  const Decision decision = decide_for(trial, settings, models);
  const Forecast& prediction = decision.forecast;
  const bool offloads = decision.offload && no_device.empty();
  const std::string reason = no_device.empty() ? decision.reason : no_device;
  const bool counts_start_up = offloads && decision.needs_models && settings.start_up == StartUp::count;
  const Index calls_first = counts_start_up ? calls_before_offloading(trial, settings, models) : 0;

  if (options.json) {
    Json json{{"routine", routine(trial.routine).name.data()}};
    const Index* size = trial.sizes.data();
    for (const Parameter& parameter : parameters_of_kind(routine(trial.routine), Kind::size))
      json[parameter.name.data()] = *size++;
    json.update({{"work", prediction.work},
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
