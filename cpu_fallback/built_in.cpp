#include "cpu_fallback/built_in.h"

#include <numeric>

#include "core/image.h"
#include "core/level3.h"
#include "cpu_fallback/cpu_level3.h"

namespace blastoff {
namespace {

template <class T>
void image_to_columns(const Image& image, const T* pixels, T* columns) {
  const ImageAxis& down = image.down;
  const ImageAxis& across = image.across;
  for (Index channel = 0; channel < image.channels; ++channel, pixels += down.size * across.size) {
    for (Index tap = 0; tap < down.taps * across.taps; ++tap) {
      for (Index i = 0; i < down.outputs; ++i) {
        const Index row = i * down.stride + tap / across.taps * down.dilation - down.pad;
        const Index first_col = tap % across.taps * across.dilation - across.pad;
        for (Index j = 0; j < across.outputs; ++j) {
          const Index col = first_col + j * across.stride;
          const bool inside = row >= 0 && row < down.size && col >= 0 && col < across.size;
          *columns++ = inside ? pixels[row * across.size + col] : T{};
        }
      }
    }
  }
}

// Several partial sums let the compiler use vectors.
template <class Real>
double sum_of_reals(const Real* values, Index count, Index stride) {
  constexpr Index kLanes = 8;
  std::array<double, kLanes> sums{};
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (Index lane = 0; lane < kLanes; ++lane) sums.data()[lane] += values[(i + lane) * stride];
  }
  for (; i < count; ++i) sums[0] += values[i * stride];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

template <class Real>
double sum_of_parts(const Call& call) {
  const auto* values = reinterpret_cast<const Real*>(call.address(Parameter::x));
  const Index parts = reals_per_element(call.precision());
  const Index stride = call[Parameter::incx] * parts;
  double sum = 0;
  for (Index part = 0; part < parts && stride > 0 && call[Parameter::n] > 0; ++part) {
    sum += sum_of_reals(values + part, call[Parameter::n], stride);
  }
  return sum;
}

}  // namespace

bool is_built_in(RoutineId id) {
  const Operation operation = routine(id).operation;
  return is_always_built_in(id) || operation == Operation::cabs1 || operation == Operation::gemmt ||
         routine(id).signature().parameters.contains(Parameter::count);
}

// On x86-64, OpenBLAS 0.3.21 gets its complex sums wrong and 0.3.26 its ssum. Only CLBlast has an im2col, on its
// own device.
bool is_always_built_in(RoutineId id) {
  const Routine& row = routine(id);
  return row.operation == Operation::im2col || row.operation == Operation::sum;
}

std::optional<Parameter> run_built_in(const Call& call, const CpuFunction& gemm, Returned& returned) {
  Operands operands(call);
  if (operands.bad_argument()) return operands.bad_argument();
  switch (call.operation()) {
    case Operation::cabs1: {
      const Scalar value = load_scalar(call.precision(), call.address(Parameter::x));
      returned.real = std::abs(value.real()) + std::abs(value.imag());
      return {};
    }
    case Operation::sum:
      returned.real = is_double(call.precision()) ? sum_of_parts<double>(call) : sum_of_parts<float>(call);
      return {};
    case Operation::im2col: {
      const Image image = to_image(operands);
      if (operands.bad_argument()) return operands.bad_argument();
      with_element_type(call.precision(), [&]<class T>(T) {
        image_to_columns(image, reinterpret_cast<const T*>(call.address(Parameter::a)),
                         reinterpret_cast<T*>(call.address(Parameter::b)));
      });
      return {};
    }
    case Operation::gemmt: {
      const Update update = to_update(operands);
      if (!operands.bad_argument()) run_on_cpu(gemm, update);
      return operands.bad_argument();
    }
    default:
      if (const auto bad = for_each_batch(call, [](const Batch&) {})) return bad;
      return for_each_batch(call, [&](const Batch& batch) { run_on_cpu(gemm, batch); });
  }
}

}  // namespace blastoff
