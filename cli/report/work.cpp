#include "report/work.h"

#include "core/job.h"
#include "core/trial.h"
#include "policy/routine_names.h"

namespace blastoff {

std::optional<double> work_of_sizes(std::string_view routine, const SizeList& sizes) {
  // Within these bounds, a job's offsets and counts of elements cannot overflow.
  constexpr Index kLargestSize = std::numeric_limits<std::int32_t>::max();
  constexpr double kMostElements = 0x1p56;

  const Routine* known = find_routine(routine);
  if (known == nullptr) return {};
  // The log has the sizes of gemm_batch's first group, and a group is a strided batch.
  const bool is_grouped = known->operation == Operation::gemm_batch;
  Trial trial{is_grouped ? routine_for(Operation::gemm_batch_strided, known->precision) : known->id, {}};
  double product = 1;
  double largest = 0;
  for (const Parameter parameter : size_parameters(blastoff::routine(trial.routine))) {
    const auto* size = std::ranges::find(sizes, std::string_view(name_of(parameter)), &SizeList::Size::name);
    if (size == sizes.end() || size->value > kLargestSize) return {};
    if (size->value < 0) return 0;
    trial.sizes.push_back(size->value);
    product *= std::max(1.0, static_cast<double>(size->value));
    largest = std::max(largest, static_cast<double>(size->value));
  }
  const double elements = known->signature().level == Level::two ? largest * largest : product;
  if (!known->can_repay_copies() && elements > kMostElements) return {};

  // Rotations read their parameters from an array.
  alignas(Scalar) std::array<std::byte, 8 * sizeof(Scalar)> zeros{};
  Call call = trial.call(zeros.data(), zeros.data(), zeros.data());
  // The log lacks the side, but only on the right can Q have more reflectors than C has rows.
  if (known->operation == Operation::unmqr && call[Parameter::k] > call[Parameter::m])
    call.set(Parameter::side, kRight);
  return to_job(call).work;
}

int work_exponent(std::string_view routine) {
  const Routine* known = find_routine(routine);
  if (known == nullptr || known->can_repay_copies()) return 3;
  return known->signature().level == Level::two ? 2 : 1;
}

}  // namespace blastoff
