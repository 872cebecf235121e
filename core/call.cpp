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

Scalar Call::scalar(Parameter full, Parameter real, double absent) const {
  if (address(full) != nullptr) return load_scalar(precision(), address(full));
  if (address(real) != nullptr) return load_scalar(real_part(precision()), address(real));
  return absent;
}

void Call::set_integer_from(Parameter parameter, const void* address) {
  set(parameter, wide_integers_ && !is_flag(parameter) ? load<Index>(address) : load<std::int32_t>(address));
}

Call Call::group(Index number) const {
  Call result = *this;
  result.id_ = routine_for(Operation::gemm_batch_strided, precision());
  for (const Parameter parameter : routine().signature().parameters) {
    if (!is_list(operation(), parameter)) continue;
    if (is_scalar(parameter)) {
      result.set_address(parameter, address(parameter) + number * element_bytes(precision()));
    } else if (is_flag(parameter) || is_integer(parameter)) {
      result.set_integer_from(parameter,
                              address(parameter) + number * (wide_integers_ && !is_flag(parameter) ? 8 : 4));
    }
  }
  return result;
}

double Call::work_bound() const {
  if (is_workspace_query()) return 0;
  if (operation() != Operation::gemm_batch) {
    return blastoff::work_bound(operation(),
                                [this](Parameter size) { return std::abs(static_cast<double>((*this)[size])); });
  }
  double total = 0;
  for (Index number = 0; number < (*this)[Parameter::groups]; ++number) total += group(number).work_bound();
  return total;
}

}  // namespace blastoff
