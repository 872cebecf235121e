#include "interpose/decode.h"

#include <utility>

namespace blastoff {
namespace {

// Zero if the letter means nothing.
Index flag_from_letter(Parameter flag, char letter) {
  constexpr char kLowerCaseBit = 0x20;
  const FlagValues values = values_of(flag);
  for (int i = 0; values.letters[i] != '\0'; ++i) {
    if ((letter | kLowerCaseBit) == values.letters[i]) return values.first + i;
  }
  return 0;
}

}  // namespace

Call decode(Symbol symbol, bool wide_integers, const void* const* arguments) {
  const bool fortran = symbol.spelling.convention == Convention::fortran;
  Call call(symbol.routine, wide_integers);
  for (const Parameter parameter : call.routine().signature().parameters) {
    if (fortran && parameter == Parameter::layout) continue;
    const void* argument = *arguments++;
    const bool is_number = (is_flag(parameter) || is_integer(parameter)) && !is_list(call.operation(), parameter);
    const bool by_value = is_number ? !fortran : is_passed_as_real(symbol, parameter);
    const void* address =
        by_value ? argument : reinterpret_cast<const void*>(*static_cast<const std::uintptr_t*>(argument));
    if (!is_number) {
      call.set_address(parameter, address);
    } else if (fortran && is_flag(parameter)) {
      call.set(parameter, flag_from_letter(parameter, *static_cast<const char*>(address)));
    } else {
      call.set_integer_from(parameter, address);
    }
  }
  return call;
}

bool fits_32_bits(const Call& call) {
  if (call.operation() == Operation::gemm_batch) {
    for (Index number = 0; number < call[Parameter::groups]; ++number) {
      if (!fits_32_bits(call.group(number))) return false;
    }
    return true;
  }
  const ParameterList& parameters = call.routine().signature().parameters;
  return std::all_of(parameters.begin(), parameters.end(), [&](Parameter parameter) {
    return !is_integer(parameter) || std::in_range<std::int32_t>(call[parameter]);
  });
}

}  // namespace blastoff
