#include "interpose/decode.h"

#include <utility>

namespace blastoff {

Call decode(Symbol symbol, bool wide_integers, const void* const* arguments) {
  const bool fortran = symbol.spelling.convention == Convention::fortran;
  Call call(symbol.routine, wide_integers);
  for (std::size_t position = 0; position < call.parameters().size(); ++position) {
    const Parameter& parameter = call.parameters()[position];
    Index& value = call.argument(position);
    if (!has_parameter(symbol, parameter)) {
      if (parameter.kind == Kind::layout) value = kColumnMajor;  // Fortran has no other.
      continue;
    }
    const void* argument = *arguments++;
    const bool is_number = (parameter.is_flag() || parameter.is_integer()) && !parameter.is_list;
    const bool by_value = is_number ? !fortran : is_passed_as_real(symbol, parameter);
    const void* address =
        by_value ? argument : reinterpret_cast<const void*>(*static_cast<const std::uintptr_t*>(argument));
    if (!is_number) {
      value = reinterpret_cast<Index>(address);
    } else if (fortran && parameter.is_flag()) {
      value = parameter.value_of(*static_cast<const char*>(address));
    } else {
      value = call.integer_at(parameter, address);
    }
  }
  return call;
}

bool fits_32_bits(const Call& call) {
  if (call.has_groups()) {
    for (Index number = 0; number < call.group_count(); ++number) {
      if (!fits_32_bits(call.group(number))) return false;
    }
    return true;
  }
  return std::ranges::all_of(call.parameters(), [&](const Parameter& parameter) {
    return !parameter.is_integer() || std::in_range<std::int32_t>(call[parameter]);
  });
}

}  // namespace blastoff
