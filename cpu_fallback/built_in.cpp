#include "cpu_fallback/built_in.h"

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

double sum_of_parts(const Call& call) {
  const Index stride = call[Parameter::incx] * element_bytes(call.precision());
  Scalar sum;
  for (Index i = 0; stride > 0 && i < call[Parameter::n]; ++i) {
    sum += load_scalar(call.precision(), call.address(Parameter::x) + i * stride);
  }
  return sum.real() + sum.imag();
}

}  // namespace

bool is_built_in(RoutineId id) {
  const Operation operation = routine(id).operation;
  return is_always_built_in(id) || operation == Operation::cabs1 || operation == Operation::gemmt ||
         routine(id).signature().parameters.contains(Parameter::count);
}

// OpenBLAS 0.3.21 returns garbage from its complex sums on x86-64, and only CLBlast has an im2col, on its own
// device.
bool is_always_built_in(RoutineId id) {
  const Routine& row = routine(id);
  return row.operation == Operation::im2col || (row.operation == Operation::sum && is_complex(row.precision));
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
    case Operation::sum: returned.real = sum_of_parts(call); return {};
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
