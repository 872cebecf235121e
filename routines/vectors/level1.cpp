#include "routines/vectors/vector_job.h"

namespace blastoff::vectors {
namespace {

using Coefficient = std::optional<Scalar>;
enum class Dot { plain, conjugated, in_double };
enum class Of { values, magnitudes };
constexpr int kLargest = 1;
constexpr int kSmallest = -1;

std::unique_ptr<Job> scalar_job(Arguments& /*args*/) { return cpu_only_job("a scalar routine"); }

VectorTask on_x_in_any_direction(const Call& call, VectorKernel kernel, Precision precision) {
  VectorTask task{.kernel = kernel, .precision = precision};
  task.arguments.rows = std::max<Index>(0, call[n]);
  task.work = static_cast<double>(task.arguments.rows);
  set_x(task, call, task.arguments.rows);
  return task;
}

// Of the routines with one vector, reference BLAS lets only nrm2 go backwards.
VectorTask on_x(const Call& call, VectorKernel kernel, Precision precision) {
  VectorTask task = on_x_in_any_direction(call, kernel, precision);
  if (call[incx] <= 0) task.work = 0;
  return task;
}

VectorTask on_x_and_y(const Call& call, VectorKernel kernel) {
  VectorTask task = on_x_in_any_direction(call, kernel, call.precision());
  set_y(task, call, task.arguments.rows);
  return task;
}

// x = xx * x + xy * y and y = yx * x + yy * y. A vector with no term is left alone.
VectorTask with_map(VectorTask task, Coefficient xx, Coefficient xy, Coefficient yx, Coefficient yy) {
  const std::array coefficients{xx, xy, yx, yy};
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    task.scalars[i] = coefficients[i].value_or(0);
    if (coefficients[i]) task.arguments.terms |= 1 << i;
  }
  task.x.written = xx || xy;
  task.y.written = yx || yy;
  task.y.read = xy || yy;
  return task;
}

VectorTask map_of_both(const Call& call, Coefficient xx, Coefficient xy, Coefficient yx, Coefficient yy) {
  return with_map(on_x_and_y(call, VectorKernel::map), xx, xy, yx, yy);
}

VectorTask read_swap(const Call& call) { return map_of_both(call, {}, 1, 1, {}); }
VectorTask read_copy(const Call& call) { return map_of_both(call, {}, {}, 1, {}); }

VectorTask read_rot(const Call& call) {
  return map_of_both(call, call.scalar(cosine), call.scalar(sine), -call.scalar(sine).real(), call.scalar(cosine));
}

// The flag in front of the matrix says which of its entries are implied.
VectorTask read_rotm(const Call& call) {
  const auto entry = [&](Index i) {
    return load_scalar(call.precision(), call.address(param) + i * element_bytes(call.precision()));
  };
  const double flag = call[n] > 0 ? entry(0).real() : -2;
  if (flag == -2) return {.precision = call.precision()};
  if (flag < 0) return map_of_both(call, entry(1), entry(3), entry(2), entry(4));
  return flag == 0 ? map_of_both(call, 1, entry(3), entry(2), 1) : map_of_both(call, entry(1), 1, -1, entry(4));
}

VectorTask read_scal(const Call& call, const Parameter* factor) {
  return with_map(on_x(call, VectorKernel::map, call.precision()), call.scalar(*factor), {}, {}, {});
}

VectorTask read_axpy(const Call& call) {
  VectorTask task = map_of_both(call, {}, {}, call.scalar(alpha), 1);
  if (call.scalar(alpha) == 0.0) task.work = 0;
  return task;
}

VectorTask read_dot(const Call& call, Dot kind) {
  VectorTask task = on_x_and_y(call, VectorKernel::reduce);
  task.arguments.with_y = 1;
  task.arguments.conjugate = kind == Dot::conjugated;
  task.needs_double_sums = kind == Dot::in_double;
  task.complex_result = call.address(result);
  return task;
}

VectorTask read_sdsdot(const Call& call) {
  VectorTask task = read_dot(call, Dot::in_double);
  task.initial_sum = call.scalar(alpha).real();
  return task;
}

VectorTask read_nrm2(const Call& call) {
  VectorTask task = on_x_in_any_direction(call, VectorKernel::reduce, call.precision());
  task.arguments.squares = 1;
  // Blue's algorithm, as in reference BLAS: the bounds of the middle range, and the factors for values outside it.
  using Constants = decltype(task.scalars);
  task.scalars = is_double(task.precision) ? Constants{0x1p-511, 0x1p486, 0x1p537, 0x1p-538}
                                           : Constants{0x1p-63, 0x1p52, 0x1p75, 0x1p-76};
  return task;
}

VectorTask read_sum(const Call& call, Of of) {
  VectorTask task = on_x(call, VectorKernel::reduce, call.precision());
  task.arguments.absolute = of == Of::magnitudes;
  return task;
}

// OpenBLAS's i?max and i?min read a complex vector as a real one, with the same length and increment.
VectorTask read_extreme(const Call& call, Of of, int direction) {
  VectorTask task =
      on_x(call, VectorKernel::reduce, of == Of::values ? real_part(call.precision()) : call.precision());
  task.arguments.absolute = of == Of::magnitudes;
  task.arguments.extreme = direction;
  return task;
}

}  // namespace

const Descriptor rotg{scalar_job}, rotmg{scalar_job}, cabs1{scalar_job};

const Descriptor rot{job_for<read_rot>};
const Descriptor rotm{job_for<read_rotm>};
const Descriptor swap{job_for<read_swap>};
const Descriptor copy{job_for<read_copy>};
const Descriptor scal{job_for<read_scal, &alpha>}, real_scal{job_for<read_scal, &real_alpha>};
const Descriptor axpy{job_for<read_axpy>};

const Descriptor dot{job_for<read_dot, Dot::plain>}, dotu{job_for<read_dot, Dot::plain>};
const Descriptor dotc{job_for<read_dot, Dot::conjugated>};
const Descriptor dsdot{job_for<read_dot, Dot::in_double>}, sdsdot{job_for<read_sdsdot>};
const Descriptor nrm2{job_for<read_nrm2>};
const Descriptor asum{job_for<read_sum, Of::magnitudes>}, sum{job_for<read_sum, Of::values>};
const Descriptor iamax{job_for<read_extreme, Of::magnitudes, kLargest>},
    iamin{job_for<read_extreme, Of::magnitudes, kSmallest>};
const Descriptor imax{job_for<read_extreme, Of::values, kLargest>},
    imin{job_for<read_extreme, Of::values, kSmallest>};

}  // namespace blastoff::vectors
