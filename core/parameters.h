#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace blastoff {

// What an argument means. Its C type follows from this, the precision and the calling convention. The kinds are, in
// order: flags, sizes, other integers, scalars, arrays, and the length that Fortran appends for each flag.
// LAPACK's bounds on eigenvalues count as arrays, because they may be read only if the call uses them.
// clang-format off
#define BLASTOFF_PARAMETERS(X)                                                                                  \
  X(layout) X(side) X(uplo) X(trans_a) X(trans_b) X(diag) X(jobz) X(subset) X(jobu) X(jobvt)                    \
  X(m) X(n) X(k) X(kl) X(ku) X(count) X(groups) X(channels) X(height) X(width) X(kernel_h) X(kernel_w) X(nrhs)  \
  X(lda) X(ldb) X(ldc) X(incx) X(incy) X(stride_a) X(stride_b) X(stride_c) X(lwork) X(lrwork) X(liwork)         \
  X(pad_h) X(pad_w) X(stride_h) X(stride_w) X(dilation_h) X(dilation_w)                                         \
  X(alpha) X(beta) X(real_alpha) X(real_beta)                                                                   \
  X(a) X(b) X(c) X(x) X(y) X(result) X(ipiv) X(tau) X(work_array) X(rwork) X(iwork) X(info)                     \
  X(vl) X(vu) X(il) X(iu) X(abstol) X(found) X(isuppz)                                                          \
  X(hidden_length)
// clang-format on

enum class Parameter : std::uint8_t {
#define BLASTOFF_ENUMERATOR(name) name,
  BLASTOFF_PARAMETERS(BLASTOFF_ENUMERATOR)
#undef BLASTOFF_ENUMERATOR
};

constexpr std::size_t index_of(Parameter parameter) { return static_cast<std::size_t>(parameter); }
inline constexpr std::size_t kParameterCount = index_of(Parameter::hidden_length) + 1;

inline constexpr std::array<std::array<char, 16>, kParameterCount> kParameterNames{{
#define BLASTOFF_NAME(name) {#name},
    BLASTOFF_PARAMETERS(BLASTOFF_NAME)
#undef BLASTOFF_NAME
}};
constexpr const char* name_of(Parameter parameter) { return kParameterNames[index_of(parameter)].data(); }

constexpr bool is_flag(Parameter parameter) { return parameter < Parameter::m; }
constexpr bool is_size(Parameter parameter) { return parameter >= Parameter::m && parameter < Parameter::lda; }
constexpr bool is_integer(Parameter parameter) { return parameter >= Parameter::m && parameter < Parameter::alpha; }
constexpr bool is_scalar(Parameter parameter) { return parameter >= Parameter::alpha && parameter < Parameter::a; }

// CBLAS's values.
inline constexpr int kRowMajor = 101;
inline constexpr int kColumnMajor = 102;
inline constexpr int kNoTranspose = 111;
inline constexpr int kTranspose = 112;
inline constexpr int kConjugateTranspose = 113;
inline constexpr int kConjugate = 114;  // Only omatcopy takes it.
inline constexpr int kUpper = 121;
inline constexpr int kLower = 122;
inline constexpr int kNonUnit = 131;
inline constexpr int kUnit = 132;
inline constexpr int kLeft = 141;
inline constexpr int kRight = 142;

// CBLAS numbers a flag's values from `first`, in the order of Fortran's letters.
struct FlagValues {
  int first;
  const char* letters;
};

constexpr FlagValues values_of(Parameter flag) {
  switch (flag) {
    case Parameter::layout: return {kRowMajor, "rc"};
    case Parameter::side: return {kLeft, "lr"};
    case Parameter::uplo: return {kUpper, "ul"};
    case Parameter::diag: return {kNonUnit, "nu"};
    case Parameter::jobz: return {1, "vn"};
    case Parameter::subset: return {1, "avi"};
    case Parameter::jobu:
    case Parameter::jobvt: return {1, "snao"};
    default: return {kNoTranspose, "ntc"};
  }
}

// Of heevr, with its hidden string lengths.
inline constexpr std::size_t kMostArguments = 26;

class ParameterList {
 public:
  constexpr ParameterList(std::initializer_list<Parameter> parameters) {
    for (const Parameter parameter : parameters) append(parameter);
  }
  constexpr void append(Parameter parameter) {
    items_[size_++] = parameter;
    present_ |= std::uint64_t{1} << index_of(parameter);
  }
  constexpr bool contains(Parameter parameter) const { return (present_ >> index_of(parameter) & 1) != 0; }
  constexpr std::size_t size() const { return size_; }
  constexpr Parameter operator[](std::size_t position) const { return items_[position]; }
  constexpr const Parameter* begin() const { return items_.data(); }
  constexpr const Parameter* end() const { return items_.data() + size_; }

 private:
  std::array<Parameter, kMostArguments> items_{};
  std::uint8_t size_ = 0;
  std::uint64_t present_ = 0;
};

}  // namespace blastoff
