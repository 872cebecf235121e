#include "cli/question.h"

#include <fmt/format.h>

#include <sstream>

#include "core/text.h"
#include "policy/routine_names.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

constexpr Index kLargestSize = std::numeric_limits<std::int32_t>::max();
constexpr double kMostElements = 0x1p56;

std::string names_of(const std::vector<Parameter>& parameters) {
  std::string names;
  for (const Parameter parameter : parameters) names.append(names.empty() ? "" : " ").append(name_of(parameter));
  return names.empty() ? "none" : names;
}

// Rotations read their parameters from an array.
Call call_of(const Trial& trial) {
  alignas(Scalar) static std::array<std::byte, 8 * sizeof(Scalar)> zeros{};
  return trial.call(zeros.data(), zeros.data() + sizeof(Scalar), zeros.data());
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
  const std::vector<Parameter> wanted = size_parameters(*routine);
  if (sizes.size() == 1) sizes.resize(wanted.size(), Index{sizes.front()});
  if (sizes.size() != wanted.size()) {
    fail(fmt::format("{} takes {} sizes ({}), or one for them all", own_name, wanted.size(), names_of(wanted)));
  }
  for (const Index& size : sizes) {
    if (size < 0 || size > kLargestSize) fail(fmt::format("{} is not a size from 0 to {}", size, kLargestSize));
  }
  Trial trial{routine->id, sizes, flags};
  const Call call = call_of(trial);
  if (!routine->can_repay_copies() && call.work_bound() > kMostElements)
    fail("no memory holds an array that large");
  const std::vector<Parameter> known_flags = flag_parameters(*routine);
  if (flags.size() > known_flags.size() || Operands(call).bad_argument()) {
    fail(fmt::format("{} are not valid flags; those of {} are: {}", in_quotes(flags), own_name,
                     names_of(known_flags)));
  }
  return trial;
}

std::string describe(const Trial& trial) {
  std::string text = routine(trial.routine).name.data();
  const Index* size = trial.sizes.data();
  for (const Parameter parameter : size_parameters(routine(trial.routine)))
    text += fmt::format(" {}={}", name_of(parameter), *size++);
  return text;
}

Job job_of(const Trial& trial) { return to_job(call_of(trial)); }

Ruling settled_route(const Trial& trial, const Settings& settings, const Prediction& prediction) {
  const Ruling ruling = rule_on(settings.rules, call_of(trial), job_of(trial));
  if (ruling.route == Route::cpu || (ruling.route == Route::gpu && std::isfinite(prediction.gpu_seconds)))
    return ruling;
  const char* objection = prediction.objection(device_users(settings, prediction, [] {}));
  return objection != nullptr ? Ruling{Route::cpu, objection} : Ruling{Route::gpu, kDeviceIsFaster};
}

}  // namespace blastoff
