// Products of a row vector and a matrix, on the host and in double precision, for verifying the device's results.
#pragma once

#include <span>

#include "host/copy_pool.h"

namespace blastoff {

// A sum, with the sum of its terms' magnitudes. Rounding errors are proportional to that.
struct Checksum {
  Scalar value;
  double size = 0;

  void operator+=(const Checksum& other) {
    value += other.value;
    size += other.size;
  }
};
using Checksums = std::vector<Checksum>;

inline double magnitude(Scalar value) { return std::abs(value.real()) + std::abs(value.imag()); }

// One for each row, always the same. Their magnitudes lie between 1 and 2, so no row goes unseen.
Checksums random_weights(Range rows);

// Of any view. The side of a triangular matrix that is not stored is zero.
Scalar element_of(const HostMatrix& matrix, Index row, Index col);

class Summer {
 public:
  // `least_magnitude` is added to every element's, which is how underflow enters the sizes.
  Summer(CopyPool& pool, double least_magnitude) : pool_(pool), least_magnitude_(least_magnitude) {}

  // sums += weights * matrix. Reads only what BLAS would, and the bits do not depend on the number of threads.
  void add(std::span<const Checksum> weights, const HostMatrix& matrix, std::span<Checksum> sums) const;
  Checksums times(std::span<const Checksum> weights, const HostMatrix& matrix) const;

 private:
  void add_structured(const Checksum* weights, const HostMatrix& matrix, Checksum* sums) const;
  void add_general(const Checksum* weights, const HostMatrix& matrix, Checksum* sums) const;

  CopyPool& pool_;
  double least_magnitude_;
};

}  // namespace blastoff
