#pragma once

#include "steps/divide_and_conquer/secular.h"

namespace blastoff {

// Eigenvectors count as right vectors.
enum class Side { left, right };

// One step of divide and conquer: the values and vectors of the matrix that two solved halves leave.
//
//   eigenvalues        diag(values) + z z^T
//   singular values    diag(values) with z as its row `null_column`
//
// In an SVD a half has one column more than rows. Its last right vector is the null vector, and its last
// left vector stands for the row that will join it to the next. The same goes for the result.
class Merge {
 public:
  static constexpr Index kEigenvalues = -1;

  Merge() = default;
  Merge(std::vector<double> values, std::vector<double> z, Index null_column, const ShareOut& share_out);

  // Eigenvalues ascend and singular values descend.
  std::vector<double> values() const;
  // A unit vector in the basis of the halves' vectors. `scratch` is as long as `elements`.
  void vector(Side side, Index number, double* elements, double* scratch) const;
  // Changes the sign of a value's vectors, on both sides.
  void negate(Index number) { results_.data()[number].sign *= -1; }

 private:
  // A Givens rotation that moves the weight of basis vector `dropped` into `kept`.
  struct Rotation {
    Index kept;
    Index dropped;
    double cosine;
    double sine;
    bool is_right_only;
  };
  struct Result {
    double value;
    bool is_root;
    Index index;  // The number of the root, or else of the deflated basis vector.
    double sign = 1;
  };

  bool is_svd() const { return null_column_ != kEigenvalues; }
  void rotate(std::vector<double>& z, Index kept, Index dropped, bool is_right_only);
  void deflate(const std::vector<double>& values, std::vector<double>& z, int exponent);

  Index null_column_ = kEigenvalues;
  std::vector<Rotation> rotations_;
  std::vector<Index> kept_;  // The basis vector of each pole.
  SecularEquation equation_;
  std::vector<Result> results_;
};

}  // namespace blastoff
