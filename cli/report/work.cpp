#include "report/work.h"

#include "policy/routine_names.h"
#include "routines/trial_call.h"

namespace blastoff {

std::optional<double> work_of_sizes(std::string_view routine, const SizeList& sizes) {
  constexpr Index kLargestSize = std::numeric_limits<std::int32_t>::max();

  const Routine* known = find_routine(routine);
  if (known == nullptr) return {};
  // The log has the sizes of gemm_batch's first group, and a group is a strided batch.
  const bool is_grouped = known->operation == Operation::gemm_batch;
  Trial trial{is_grouped ? routine_for(Operation::gemm_batch_strided, known->precision) : known->id, {}};
  for (const Parameter& parameter : parameters_of_kind(blastoff::routine(trial.routine), Kind::size)) {
    const auto* size = std::ranges::find(sizes, std::string_view(parameter.name.data()), &SizeList::Size::name);
    if (size == sizes.end() || size->value > kLargestSize) return {};
    if (size->value < 0) return 0;
    trial.sizes.push_back(size->value);
  }
  if (!can_be_addressed(trial)) return {};
  if (const double work = demand_of(trial).work; work > 0) return work;
  // The log lacks the flags. Sizes that are invalid with Q on the left may be valid with Q on the right.
  trial.flags = "r";
  return demand_of(trial).work;
}

int work_exponent(std::string_view routine) {
  const Routine* known = find_routine(routine);
  if (known == nullptr || known->can_repay_copies()) return 3;
  return known->signature().level == Level::two ? 2 : 1;
}

}  // namespace blastoff
