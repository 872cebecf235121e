#include "core/arguments.h"

namespace blastoff {

Arguments::Arguments(const Call& call, bool is_trial) : Call(call), is_trial_(is_trial) {
  if (routine().signature().level == Level::one) return;  // Level 1 rejects nothing.
  for (std::size_t position = 0; position < parameters().size(); ++position) {
    const Parameter& parameter = parameters()[position];
    const Index value = argument(position);
    if (parameter.is_list) continue;
    if (parameter.is_flag())
      require(value >= parameter.first_value && value < parameter.first_value + parameter.value_count, parameter);
    if (parameter.kind == Kind::size) require(value >= 0, parameter);
  }
}

void Arguments::require(bool condition, const Parameter& parameter) {
  if (!condition && !bad_) bad_ = parameter;
}

Index Arguments::at_least(const Parameter& parameter, Index least) {
  least = std::max<Index>(1, least);
  if (is_trial_) set(parameter, std::max(least, (*this)[parameter]));
  const Index value = (*this)[parameter];
  require(value >= least, parameter);
  return value;
}

Index Arguments::within(const Parameter& parameter, Index least, Index most, Index usual) {
  if (is_trial_) set(parameter, usual);
  const Index nearest = std::clamp((*this)[parameter], least, std::max(least, most));
  require((*this)[parameter] == nearest, parameter);
  return nearest;
}

Index Arguments::block_size(const Parameter& parameter, Index most) {
  constexpr Index kUsual = 32;
  return within(parameter, 1, most > 0 ? most : std::numeric_limits<Index>::max(),
                std::clamp<Index>(most, 1, kUsual));
}

HostMatrix Arguments::view(const Parameter& array, Index ld, Index rows, Index cols, Index op) const {
  return {
      .origin = address(array),
      .precision = precision(),
      .rows = rows,
      .cols = cols,
      .ld = ld,
      .transposed = transposes(op) != is_row_major(),
      .conjugated = op >= kConjugateTranspose && is_complex(precision()),
  };
}

HostMatrix Arguments::matrix(const Parameter& array, const Parameter& ld, Index rows, Index cols, Index op) {
  HostMatrix result = view(array, 0, rows, cols, op);
  result.ld = at_least(ld, result.as_stored().rows);
  return with_size_noted(array, result);
}

HostMatrix Arguments::gapless(const Parameter& array, Index rows, Index cols) {
  return with_size_noted(array, view(array, std::max<Index>(1, rows), rows, cols));
}

HostMatrix Arguments::with_size_noted(const Parameter& array, const HostMatrix& matrix) {
  matrix_bytes_[parameters().position_of(array.key)] = static_cast<double>(matrix.ld) *
                                                       static_cast<double>(matrix.as_stored().cols) *
                                                       static_cast<double>(element_bytes(precision()));
  return matrix;
}

HostMatrix Arguments::with_form(HostMatrix matrix, Form form, Index op) const {
  matrix.form = form == Form::triangular && (*this)[parameter::diag] == kUnit ? Form::unit_triangular : form;
  matrix.lower = ((*this)[parameter::uplo] == kLower) != transposes(op);
  return matrix;
}

HostMatrix Arguments::real_column(const Parameter& array, Index length) const {
  HostMatrix result = column(array, length);
  result.precision = real_part(precision());
  return result;
}

}  // namespace blastoff
