#pragma once

#include <optional>

#include "core/call.h"
#include "core/matrix.h"

namespace blastoff {

// Turns a call's arguments into views, and checks them as reference BLAS and LAPACK do. The views may be used only
// if no argument is bad.
//
// A trial comes without leading dimensions or arrays. Reading its arguments raises each leading dimension to the
// least that is valid and notes the size of each array, so a routine says these things only once.
class Arguments : public Call {
 public:
  // Checks the flags and the sizes.
  explicit Arguments(const Call& call, bool is_trial = false);

  std::optional<Parameter> bad_argument() const { return bad_; }
  void require(bool condition, const Parameter& parameter);
  // Requires that of a leading dimension or the size of a workspace, which must also be positive, and returns it.
  Index at_least(const Parameter& parameter, Index least);

  // Requires an integer from `least` to `most`, and returns it, or the nearest that is valid. A trial gets `usual`.
  Index within(const Parameter& parameter, Index least, Index most, Index usual);
  // Requires a block size from 1 to `most`, and returns it. A trial gets the size that LAPACK would choose.
  Index block_size(const Parameter& parameter, Index most);

  // The rows x cols matrix op(X).
  HostMatrix matrix(const Parameter& array, const Parameter& ld, Index rows, Index cols, Index op = kNoTranspose);
  // The same, with no check of its leading dimension.
  HostMatrix view(const Parameter& array, Index ld, Index rows, Index cols, Index op = kNoTranspose) const;
  // A matrix or a workspace without gaps, whose size no argument gives.
  HostMatrix gapless(const Parameter& array, Index rows, Index cols);
  // The square matrix op(A), of which `uplo` names the stored triangle. `diag` may make it a unit triangle.
  HostMatrix square(Form form, Index order, Index op = kNoTranspose) {
    return with_form(matrix(parameter::a, parameter::lda, order, order, op), form, op);
  }
  HostMatrix with_form(HostMatrix matrix, Form form, Index op = kNoTranspose) const;

  HostMatrix column(const Parameter& array, Index length) const {
    return {address(array), precision(), length, 1, std::max<Index>(1, length)};
  }
  HostMatrix real_column(const Parameter& array, Index length) const;
  // `work`, as a column of `lwork` elements.
  HostMatrix workspace(Index least) { return column(parameter::work, at_least(parameter::lwork, least)); }

  // The bytes that the matrix at this position spans. Zero for any other argument.
  double matrix_bytes(std::size_t position) const { return matrix_bytes_[position]; }

 private:
  HostMatrix with_size_noted(const Parameter& array, const HostMatrix& matrix);

  bool is_trial_;
  std::optional<Parameter> bad_;
  std::array<double, kMostArguments> matrix_bytes_{};
};

constexpr bool transposes(Index op) { return op == kTranspose || op == kConjugateTranspose; }

template <class Address>
Matrix<Address> apply_op(Index op, const Matrix<Address>& matrix) {
  if (op == kNoTranspose) return matrix;
  return op == kTranspose ? matrix.transpose() : matrix.adjoint();
}

}  // namespace blastoff
