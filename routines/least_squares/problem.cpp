#include "routines/least_squares/problem.h"

#include <cmath>

#include "routines/qr/reflectors.h"

namespace blastoff::least_squares {

HostMatrix read_sides(Arguments& args) { return args.matrix(b, ldb, std::max(args[m], args[n]), args[nrhs]); }

Workload with_sides(Workload factoring, const HostMatrix& matrix, const HostMatrix& sides) {
  const Index order = std::min(matrix.rows, matrix.cols);
  const double solving = reflection_work(order, sides) + substitution_work(order, sides);
  Workload load = factoring;
  load.real_work = sides.cols > 0 ? load.real_work + in_reals(solving, load.precision) : 0;
  load.cols += static_cast<double>(sides.cols);
  load.b_bytes = stored_bytes(sides);
  load.c_bytes += load.b_bytes;
  return load;
}

void require_ordinary_sizes(double largest_in_a, const HostMatrix& given_sides, CopyPool& pool) {
  const double least = least_normal(given_sides.precision) / epsilon(given_sides.precision);
  const auto is_ordinary = [least](double largest) { return largest >= least && largest <= 1 / least; };
  const double largest_in_b = line_sizes(given_sides, pool).largest;
  if (!is_ordinary(largest_in_a) || (largest_in_b != 0 && !is_ordinary(largest_in_b)))
    throw Declined(kNeedsScaling);
}

double noise_level(const HostMatrix& matrix) {
  return epsilon(matrix.precision) * (8 + std::sqrt(extent(std::min(matrix.rows, matrix.cols))) / 2);
}

void require_clear_rank(const HostMatrix& matrix, double cut_off, double least_value, Route mode) {
  if (mode != Route::gpu && std::max(cut_off, least_value) <= noise_level(matrix))
    throw Declined("rounding would decide the rank");
}

}  // namespace blastoff::least_squares
