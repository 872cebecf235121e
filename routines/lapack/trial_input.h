// Inputs for the trials of LAPACK routines.
#pragma once

#include <random>

#include "core/matrix.h"

namespace blastoff {

// Between -scale and scale, the same every time. A pattern that repeated would make the matrix singular.
inline void fill_at_random(const HostMatrix& matrix, double scale = 1) {
  std::minstd_rand random;  // Trials must be repeatable.
  const HostMatrix stored = matrix.as_stored();
  const double factor = scale / std::minstd_rand::max();
  with_element_type(real_part(matrix.precision), [&]<class T>(T) {
    for (Index col = 0; col < stored.cols; ++col) {
      std::generate_n(
          reinterpret_cast<T*>(stored.at(0, col)), stored.rows * reals_per_element(matrix.precision), [&] {
            return static_cast<T>(
                factor * static_cast<double>(2 * static_cast<Index>(random()) - Index{std::minstd_rand::max()}));
          });
    }
  });
}

// Such a matrix is positive definite, and valid as any kind of factors.
inline void fill_near_identity(const HostMatrix& matrix) {
  fill_at_random(matrix, 0.25 / static_cast<double>(matrix.rows));
  for (Index i = 0; i < std::min(matrix.rows, matrix.cols); ++i) store_scalar(matrix.precision, matrix.at(i, i), 1);
}

// The tau of reflectors that are near those of the identity's columns.
inline void fill_tau(const HostMatrix& tau) {
  for (Index i = 0; i < tau.rows; ++i) store_scalar(tau.precision, tau.at(i, 0), 2);
}

}  // namespace blastoff
