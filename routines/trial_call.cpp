#include "routines/trial_call.h"

namespace blastoff {
namespace {

// Readable as a real or a complex number.
const void* constant(Precision precision, bool one) {
  static constexpr std::array<float, 3> kSingle{1, 0, 0};
  static constexpr std::array<double, 3> kDouble{1, 0, 0};
  return is_double(precision) ? static_cast<const void*>(&kDouble[one ? 0 : 1]) : &kSingle[one ? 0 : 1];
}

// Room for the fastest of LAPACK's paths, as far as a 32-bit integer can say. Only what a call touches takes
// memory.
Index ample_workspace(const Trial& trial) {
  const auto shortest = static_cast<double>(std::ranges::min(trial.sizes));
  const auto longest = static_cast<double>(std::ranges::max(trial.sizes));
  return static_cast<Index>(
      std::min<double>(INT32_MAX, shortest * (5 * shortest + 2 * longest + 256) + 64 * (longest + 128)));
}

}  // namespace

// Level 3 and LAPACK count in doubles. A band of level 2 may be as wide as its longest side.
bool can_be_addressed(const Trial& trial) {
  constexpr double kMostElements = 0x1p56;
  const Routine& row = routine(trial.routine);
  double product = 1;
  double largest = 0;
  for (const Index size : trial.sizes) {
    product *= extent(size);
    largest = std::max(largest, extent(size));
  }
  return row.can_repay_copies() ||
         (row.signature().level == Level::two ? largest * largest : product) <= kMostElements;
}

Arguments arguments_of(const Trial& trial, bool wide_integers) {
  // Rotations read their parameters from an array, and no matrix must seem to be another.
  static constexpr std::array<Scalar, kMostArguments + 4> kZeros{};
  Call call(trial.routine, wide_integers);
  auto size = trial.sizes.begin();
  auto letter = trial.flags.begin();
  for (std::size_t position = 0; position < call.parameters().size(); ++position) {
    const Parameter& parameter = call.parameters()[position];
    const bool is_beta = parameter == parameter::beta || parameter == parameter::real_beta;
    if (parameter.kind == Kind::layout) call.set(parameter, trial.is_row_major ? kRowMajor : kColumnMajor);
    if (parameter.kind == Kind::flag)
      call.set(parameter, letter != trial.flags.end() ? parameter.value_of(*letter++) : parameter.first_value);
    if (parameter.kind == Kind::size) call.set(parameter, *size++);
    if (parameter.kind == Kind::step) call.set(parameter, 1);
    if (parameter.kind == Kind::workspace_size) call.set(parameter, ample_workspace(trial));
    if (parameter.is_scalar())
      call.set_address(parameter, constant(call.precision(), trial.accumulates || !is_beta));
    if (parameter.is_array()) call.set_address(parameter, &kZeros[position]);
  }
  Arguments arguments(call, true);
  if (!arguments.bad_argument()) descriptor_of(call.routine()).make_job(arguments);
  return arguments;
}

Trial trial_like(const Call& call) {
  Trial trial{.routine = call.routine().id, .sizes = {}, .is_row_major = call.is_row_major()};
  for (const Parameter& parameter : call.parameters()) {
    if (parameter.kind == Kind::size) trial.sizes.push_back(call[parameter]);
    if (parameter.kind == Kind::flag) trial.flags += call.letter(parameter);
    if (parameter == parameter::beta || parameter == parameter::real_beta)
      trial.accumulates = call.scalar(parameter) != 0.0;
  }
  return trial;
}

Trial smallest_full_trial(const Routine& routine) {
  const Index size = routine.operation == Operation::gemv ? 1100 : 160;  // Thin, or more than one panel.
  const std::size_t sizes = parameters_of_kind(routine, Kind::size).size();
  return {routine.id, std::vector<Index>(sizes, size)};
}

std::optional<Workload> workload_of_trial(const Trial& trial) {
  if (!can_be_observed(routine(trial.routine))) return {};
  const Demand demand = demand_of(trial);
  if (demand.cpu_only != nullptr) return {};
  Workload only;
  for_each_workload(demand.load, [&](const Workload& load) { only = load; });
  return only;
}

double largest_matrix_bytes(const Trial& trial) {
  const Arguments arguments = arguments_of(trial);
  double largest = 0;
  for (std::size_t position = 0; position < arguments.parameters().size(); ++position)
    largest = std::max(largest, arguments.matrix_bytes(position));
  return largest;
}

}  // namespace blastoff
