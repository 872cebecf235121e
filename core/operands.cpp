#include "core/operands.h"

#include <cstring>

namespace blastoff {
namespace {

bool transposes(Index op) { return op == kTranspose || op == kConjugateTranspose; }

}  // namespace

Operands::Operands(const Call& call) : call_(call) {
  const Signature& signature = call.routine().signature();
  if (signature.level == Level::one) return;  // It rejects nothing.
  for (const Parameter parameter : signature.parameters) {
    const Index value = call[parameter];
    if (is_list(call.operation(), parameter)) continue;
    if (is_flag(parameter)) {
      const FlagValues values = values_of(parameter);
      const bool known =
          value >= values.first && value < values.first + static_cast<Index>(std::strlen(values.letters));
      require(known || (value == kConjugate && parameter == Parameter::trans_a && signature.level == Level::copy),
              parameter);
    } else if (is_size(parameter)) {
      require(value >= 0, parameter);
    } else if (parameter == Parameter::incx || parameter == Parameter::incy) {
      require(value != 0, parameter);
    }
  }
}

void Operands::require(bool condition, Parameter parameter) {
  if (!condition && !bad_) bad_ = parameter;
}

HostMatrix Operands::view(Parameter array, Index ld, Index op, Index rows, Index cols) const {
  return {
      .origin = call_.address(array),
      .precision = call_.precision(),
      .rows = rows,
      .cols = cols,
      .ld = ld,
      .transposed = transposes(op) != (call_[Parameter::layout] == kRowMajor),
      .conjugated = op >= kConjugateTranspose && is_complex(call_.precision()),
  };
}

HostMatrix Operands::matrix(Parameter array, Parameter ld, Index op, Index rows, Index cols) {
  const HostMatrix result = view(array, call_[ld], op, rows, cols);
  require(result.ld >= std::max<Index>(1, result.as_stored().rows), ld);
  return result;
}

HostMatrix Operands::with_form(HostMatrix matrix, Form form, Index op) const {
  matrix.form = form == Form::triangular && call_[Parameter::diag] == kUnit ? Form::unit_triangular : form;
  matrix.lower = (call_[Parameter::uplo] == kLower) != transposes(op);
  return matrix;
}

}  // namespace blastoff
