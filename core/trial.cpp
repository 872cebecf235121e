#include "core/trial.h"

#include <numeric>
#include <string_view>

namespace blastoff {
namespace {

using enum Parameter;

template <class Predicate>
std::vector<Parameter> parameters_where(const Routine& routine, Predicate wanted) {
  std::vector<Parameter> found;
  std::ranges::copy_if(routine.signature().parameters, std::back_inserter(found), wanted);
  return found;
}

// Readable as a real or a complex number.
const void* constant(Precision precision, bool one) {
  static constexpr std::array<float, 3> kSingle{1, 0, 0};
  static constexpr std::array<double, 3> kDouble{1, 0, 0};
  return is_double(precision) ? static_cast<const void*>(&kDouble[one ? 0 : 1]) : &kSingle[one ? 0 : 1];
}

void set_leading_dimensions(Call& call) {
  const auto set = [&](Parameter ld, Index rows) { call.set(ld, std::max<Index>(1, rows)); };
  const Index rows = call[call.has(m) ? m : n];
  set(ldc, rows);
  if (is_spectral(call.operation())) {
    set(lda, rows);
    set(ldb, rows);
    set(ldc, rows > call[n] || call[call.has(jobvt) ? jobvt : jobu] != values_of(jobu).first ? call[n] : rows);
    // Room for the fastest of LAPACK's paths. Larger matrices are refused before they need any.
    const Index order = std::min({rows, call[n], Index{1} << 28});
    const Index longest = std::min(std::max(rows, call[n]), Index{1} << 30);
    for (const Parameter size : {lwork, lrwork})
      call.set(size, order * (5 * order + 2 * longest + 256) + 64 * longest + 1);
    call.set(liwork, 16 * order + 1);
  } else if (call.routine().is_lapack()) {
    set(lda, call[side] == kRight ? call[n] : rows);
    set(ldb, std::max(rows, call[n]));
    // Room for the blocks that LAPACK likes to use.
    if (call.has(lwork)) call.set(lwork, 64 * (call[n] + call[nrhs] + (call[side] == kRight ? rows : 0) + 128));
  } else if (call.routine().signature().level != Level::three) {
    for (const Parameter ld : {lda, ldb}) set(ld, std::max({rows, call[n], call[k] + call[kl] + call[ku] + 1}));
  } else if (call.has(side)) {
    set(lda, call[call[side] == kLeft ? m : n]);
    set(ldb, rows);
  } else {
    set(lda, call[trans_a] == kNoTranspose ? rows : call[k]);
    set(ldb, call.has(trans_b) ? call[call[trans_b] == kNoTranspose ? k : n] : call[lda]);
  }
}

}  // namespace

std::vector<Parameter> size_parameters(const Routine& routine) { return parameters_where(routine, is_size); }

std::vector<Parameter> flag_parameters(const Routine& routine) {
  return parameters_where(routine, [](Parameter parameter) { return is_flag(parameter) && parameter != layout; });
}

Call Trial::call(const std::byte* first, const std::byte* other, std::byte* output) const {
  Call call(routine, true);
  std::size_t position = 0;
  for (const Parameter size : size_parameters(call.routine())) call.set(size, sizes.at(position++));
  position = 0;
  for (const Parameter flag : flag_parameters(call.routine())) {
    const FlagValues values = values_of(flag);
    const char letter = position < flags.size() ? static_cast<char>(flags[position++] | ' ') : values.letters[0];
    // An unknown letter makes the call invalid.
    call.set(flag, values.first + static_cast<Index>(std::string_view(values.letters).find(letter)));
  }
  set_leading_dimensions(call);
  for (const Parameter step :
       {incx, incy, stride_a, stride_b, stride_c, stride_h, stride_w, dilation_h, dilation_w})
    call.set(step, 1);

  for (const Parameter scalar : {alpha, real_alpha, beta, real_beta}) {
    const bool one = accumulates || scalar == alpha || scalar == real_alpha;
    if (call.has(scalar)) call.set_address(scalar, constant(call.precision(), one));
  }
  call.set_address(a, first);
  call.set_address(b, call.has(c) ? other : output);
  call.set_address(c, output);
  return call;
}

}  // namespace blastoff
