#include <cmath>

#include "core/vector_job.h"

namespace blastoff {
namespace {

using enum Parameter;
using Coefficient = std::optional<Scalar>;

// x = xx * x + xy * y and y = yx * x + yy * y. A vector with no term is left alone.
void set_map(VectorJob& job, Coefficient xx, Coefficient xy, Coefficient yx, Coefficient yy) {
  job.kernel = VectorKernel::map;
  const std::array coefficients{xx, xy, yx, yy};
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    job.scalars[i] = coefficients[i].value_or(0);
    if (coefficients[i]) job.arguments.terms |= 1 << i;
  }
  job.x.written = xx || xy;
  job.y.written = yx || yy;
  job.y.read = xy || yy;
}

// The flag in front of the matrix says which of its entries are implied.
void set_modified_rotation(VectorJob& job, const std::byte* parameters) {
  const auto entry = [&](Index i) {
    return load_scalar(job.precision, parameters + i * element_bytes(job.precision));
  };
  const double flag = entry(0).real();
  if (flag == -2) {
    job.work = 0;
  } else if (flag < 0) {
    set_map(job, entry(1), entry(3), entry(2), entry(4));
  } else if (flag == 0) {
    set_map(job, 1, entry(3), entry(2), 1);
  } else {
    set_map(job, entry(1), 1, -1, entry(4));
  }
}

// Blue's algorithm, as in reference BLAS: the bounds of the middle range, and the factors for values outside it.
std::array<Scalar, 4> norm_constants(Precision precision) {
  if (is_double(precision)) return {0x1p-511, 0x1p486, 0x1p537, 0x1p-538};
  return {0x1p-63, 0x1p52, 0x1p75, 0x1p-76};
}

void set_reduction(VectorJob& job, const Call& call) {
  const auto is = [&](auto... operations) { return ((call.operation() == operations) || ...); };
  job.kernel = VectorKernel::reduce;
  job.arguments.with_y = call.has(y);
  job.arguments.conjugate = is(Operation::dotc);
  job.arguments.absolute = is(Operation::asum, Operation::iamax, Operation::iamin);
  job.arguments.squares = is(Operation::nrm2);
  job.arguments.extreme =
      Index{is(Operation::iamax, Operation::imax)} - Index{is(Operation::iamin, Operation::imin)};
  job.scalars = norm_constants(job.precision);
  job.needs_double_sums = is(Operation::sdsdot, Operation::dsdot);
  job.initial_sum = call.has(alpha) ? call.alpha().real() : 0;
  job.complex_result = call.address(result);
}

}  // namespace

VectorJob level1_job(const Call& call) {
  const Operation operation = call.operation();
  // OpenBLAS's i?max and i?min read a complex vector as a real one, with the same length and increment.
  const bool as_reals = operation == Operation::imax || operation == Operation::imin;
  VectorJob job{.precision = as_reals ? real_part(call.precision()) : call.precision()};
  // Of the routines with one vector, reference BLAS lets only nrm2 go backwards.
  if (call[n] <= 0 || (!call.has(y) && call[incx] <= 0 && operation != Operation::nrm2)) return job;

  job.work = static_cast<double>(call[n]);
  job.arguments.rows = call[n];
  job.set_x(call, call[n]);
  if (call.has(y)) job.set_y(call, call[n]);
  switch (operation) {
    case Operation::rot: set_map(job, call.alpha(), call.beta(), -call.beta().real(), call.alpha()); break;
    case Operation::rotm: set_modified_rotation(job, call.address(a)); break;
    case Operation::swap: set_map(job, {}, 1, 1, {}); break;
    case Operation::copy: set_map(job, {}, {}, 1, {}); break;
    case Operation::scal:
    case Operation::real_scal: set_map(job, call.alpha(), {}, {}, {}); break;
    case Operation::axpy:
      set_map(job, {}, {}, call.alpha(), 1);
      if (call.alpha() == 0.0) job.work = 0;
      break;
    default: set_reduction(job, call);
  }
  return job;
}

}  // namespace blastoff
