#include "cli/question.h"

#include <fmt/format.h>

#include <sstream>

#include "core/text.h"
#include "policy/routine_names.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

constexpr Index kLargestSize = std::numeric_limits<std::int32_t>::max();

std::string names_of(const std::vector<Parameter>& parameters) {
  std::string names;
  for (const Parameter& parameter : parameters)
    names.append(names.empty() ? "" : " ").append(parameter.name.data());
  return names.empty() ? "none" : names;
}

}  // namespace

std::vector<Index> parse_sizes(const std::string& text) {
  std::vector<Index> sizes;
  std::istringstream parts(lower_case(text) + 'x');
  for (std::string part; std::getline(parts, part, 'x');) {
    const auto size = parse_number<Index>(part);
    if (!size) throw std::runtime_error(in_quotes(text) + " is not a size such as 2048 or 4096x4096x64");
    sizes.push_back(*size);
  }
  return sizes;
}

Trial trial_named(const std::string& name, std::vector<Index> sizes, const std::string& flags) {
  const auto fail = [](const std::string& message) { throw std::runtime_error(message); };
  const Routine* routine = find_routine(name);
  if (routine == nullptr) {
    fail(fmt::format("{} is not a routine that blastoff intercepts; the nearest is '{}'", in_quotes(name),
                     nearest(lower_case(name), routine_names())));
  }
  const char* own_name = routine->name.data();
  if (routine->operation == Operation::gemm_batch)
    fail(fmt::format("ask about {}_strided, which is routed alike", own_name));
  const std::vector<Parameter> wanted = parameters_of_kind(*routine, Kind::size);
  if (sizes.size() == 1) sizes.resize(wanted.size(), Index{sizes.front()});
  if (sizes.size() != wanted.size()) {
    fail(fmt::format("{} takes {} sizes ({}), or one for them all", own_name, wanted.size(), names_of(wanted)));
  }
  for (const Index& size : sizes) {
    if (size < 0 || size > kLargestSize) fail(fmt::format("{} is not a size from 0 to {}", size, kLargestSize));
  }
  Trial trial{routine->id, sizes, flags};
  if (!can_be_addressed(trial)) fail("no memory holds an array that large");
  const std::vector<Parameter> known_flags = parameters_of_kind(*routine, Kind::flag);
  if (flags.size() > known_flags.size() || Arguments(Call(arguments_of(trial)), true).bad_argument()) {
    fail(fmt::format("{} are not valid flags; those of {} are: {}", in_quotes(flags), own_name,
                     names_of(known_flags)));
  }
  return trial;
}

std::string describe(const Trial& trial) {
  std::string text = routine(trial.routine).name.data();
  const Index* size = trial.sizes.data();
  for (const Parameter& parameter : parameters_of_kind(routine(trial.routine), Kind::size))
    text += fmt::format(" {}={}", parameter.name.data(), *size++);
  return text;
}

Decision decide_for(const Trial& trial, Settings& settings, const Models& models) {
  settings.dry_run = true;  // So nothing has to be prepared.
  Situation situation{.models = models, .sharing_ranks = ranks_on_own_device(settings)};
  situation.accounts.start_up.mark_paid();
  Decision decision = decide(settings, routine(trial.routine), demand_of(trial), situation);
  decision.offload = decision.forecast.would_offload;
  return decision;
}

}  // namespace blastoff
