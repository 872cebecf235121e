#include "routines/built_in.h"

#include <numeric>

#include "cpu_fallback/cpu_level3.h"
#include "routines/level3/decode.h"
#include "routines/vectors/image.h"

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
  const auto* values = reinterpret_cast<const Real*>(call.address(vectors::x));
  const Index parts = reals_per_element(call.precision());
  const Index stride = call[vectors::incx] * parts;
  double sum = 0;
  for (Index part = 0; part < parts && stride > 0 && call[parameter::n] > 0; ++part) {
    sum += sum_of_reals(values + part, call[parameter::n], stride);
  }
  return sum;
}

}  // namespace

std::optional<Parameter> run_built_in(const Call& call, const CpuFunction& gemm, Returned& returned) {
  Arguments args(call);
  if (args.bad_argument()) return args.bad_argument();
  switch (call.routine().operation) {
    case Operation::cabs1: {
      const Scalar value = load_scalar(call.precision(), call.address(vectors::x));
      returned.real = std::abs(value.real()) + std::abs(value.imag());
      return {};
    }
    case Operation::sum:
      returned.real = is_double(call.precision()) ? sum_of_parts<double>(call) : sum_of_parts<float>(call);
      return {};
    case Operation::im2col: {
      const Image image = vectors::read_image(args);
      if (args.bad_argument()) return args.bad_argument();
      with_element_type(call.precision(), [&]<class T>(T) {
        image_to_columns(image, reinterpret_cast<const T*>(call.address(parameter::a)),
                         reinterpret_cast<T*>(call.address(parameter::b)));
      });
      return {};
    }
    case Operation::gemmt: {
      const Update update = level3::read_gemmt(args);
      if (!args.bad_argument()) run_on_cpu(gemm, update);
      return args.bad_argument();
    }
    default:
      // Nothing may be written unless every group is valid.
      level3::for_each_batch(args, [](const Batch&) {});
      if (!args.bad_argument()) level3::for_each_batch(args, [&](const Batch& batch) { run_on_cpu(gemm, batch); });
      return args.bad_argument();
  }
}

}  // namespace blastoff
