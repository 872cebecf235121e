#pragma once

#include <optional>

#include "core/call.h"
#include "core/integers.h"
#include "core/matrix.h"

namespace blastoff {

// Turns a call's arguments into views, and checks them as reference BLAS does. The views may be used only if no
// argument is bad.
class Operands {
 public:
  // Checks the flags, the sizes and the increments.
  explicit Operands(const Call& call);

  const Call& call() const { return call_; }
  std::optional<Parameter> bad_argument() const { return bad_; }
  void require(bool condition, Parameter parameter);

  // The rows x cols matrix op(X), with no check of its leading dimension.
  HostMatrix view(Parameter array, Index ld, Index op, Index rows, Index cols) const;
  HostMatrix matrix(Parameter array, Parameter ld, Index op, Index rows, Index cols);
  HostMatrix column(Parameter array, Index length) const {
    return view(array, std::max<Index>(1, length), kNoTranspose, length, 1);
  }
  Integers integers(Parameter array) const { return {call_.address(array), call_.has_wide_integers()}; }
  // Marks op(X) as holding the triangle that the call names.
  HostMatrix with_form(HostMatrix matrix, Form form, Index op = kNoTranspose) const;

 private:
  const Call& call_;
  std::optional<Parameter> bad_;
};

}  // namespace blastoff
