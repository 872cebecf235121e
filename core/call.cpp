#include "core/call.h"

#include <cstring>

namespace blastoff {
namespace {

template <class T>
T load(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

}  // namespace

bool Call::is_workspace_query() const {
  for (std::size_t position = 0; position < parameters().size(); ++position) {
    if (parameters()[position].kind == Kind::workspace_size && values_[position] == -1) return true;
  }
  return false;
}

void Call::set(const Parameter& parameter, Index value) {
  const std::size_t position = parameters().position_of(parameter.key);
  if (position < parameters().size()) values_[position] = value;
}

Index Call::integer_at(const Parameter& parameter, const void* address) const {
  return wide_integers_ && !parameter.is_flag() ? load<Index>(address) : load<std::int32_t>(address);
}

Call Call::group(Index number) const {
  Call result(routine_for(Operation::gemm_batch_strided, precision()), wide_integers_);
  for (const Parameter& parameter : parameters()) {
    if (!parameter.is_list || parameter.is_array()) {
      result.set(parameter, (*this)[parameter]);
    } else if (parameter.is_scalar()) {
      result.set_address(parameter, address(parameter) + number * element_bytes(precision()));
    } else {
      const Index entry_bytes = wide_integers_ && !parameter.is_flag() ? 8 : 4;
      result.set(parameter, integer_at(parameter, address(parameter) + number * entry_bytes));
    }
  }
  return result;
}

double Call::work_bound() const {
  if (is_workspace_query()) return 0;
  if (!has_groups()) {
    return routine().signature().work_bound.evaluate([this](std::uint32_t key) {
      return std::abs(static_cast<double>(values_[parameters().position_of(key)]));
    });
  }
  double total = 0;
  for (Index number = 0; number < group_count(); ++number) total += group(number).work_bound();
  return total;
}

}  // namespace blastoff
