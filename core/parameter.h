// A parameter of a routine, under the name that BLAS or LAPACK gives it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace blastoff {

// How an argument is passed and checked. Its C type follows from this, the precision and the calling convention.
enum class Kind : std::uint8_t {
  layout,  // A flag that only CBLAS has.
  flag,
  size,            // The log shows it, and it may not be negative.
  step,            // An increment or a stride.
  workspace_size,  // The call is a workspace query if it is -1.
  integer,
  scalar,
  real_scalar,
  array,  // Or anything else that may be read only if the call uses it.
  workspace,
  status,         // One integer that the routine writes, such as `info`.
  hidden_length,  // Fortran appends one for each flag.
};

// Parameters are the same if their names and kinds are. There are no pointers here, so the shim has nothing to
// relocate when it loads.
struct Parameter {
  constexpr Parameter() = default;
  constexpr Parameter(const char* text, Kind its_kind) : kind(its_kind) {
    constexpr std::uint32_t kFnvPrime = 16777619;
    key = (static_cast<std::uint32_t>(kind) + 1) * kFnvPrime;
    for (std::size_t i = 0; text[i] != '\0'; ++i) {
      name[i] = text[i];
      key = (key ^ static_cast<std::uint32_t>(text[i])) * kFnvPrime;
    }
  }

  // A flag. CBLAS numbers its values from `first`, in the order of Fortran's letters.
  constexpr Parameter(const char* text, const char* its_letters, std::uint8_t first = 1, Kind its_kind = Kind::flag)
      : Parameter(text, its_kind) {
    first_value = first;
    for (; its_letters[value_count] != '\0'; ++value_count) letters[value_count] = its_letters[value_count];
  }

  constexpr bool operator==(const Parameter& other) const { return key == other.key; }
  constexpr bool is_flag() const { return kind <= Kind::flag; }
  constexpr bool is_integer() const { return kind >= Kind::size && kind <= Kind::integer; }
  constexpr bool is_scalar() const { return kind == Kind::scalar || kind == Kind::real_scalar; }
  constexpr bool is_array() const { return kind >= Kind::array && kind <= Kind::status; }

  // The flag's value for a letter of either case. Zero if the letter means nothing.
  constexpr int value_of(char letter) const {
    const int lower_case = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    for (std::uint8_t i = 0; i < value_count; ++i) {
      if (lower_case == letters[i]) return first_value + i;
    }
    return 0;
  }

  std::array<char, 11> name{};
  Kind kind{};
  std::uint32_t key = 0;  // A hash of the kind and the name.
  std::array<char, 4> letters{};
  std::uint8_t first_value = 0;
  std::uint8_t value_count = 0;
  bool is_list = false;  // The argument is an array of such values, as in gemm_batch.
  bool is_only_in_complex = false;
  bool is_only_in_real = false;
};

constexpr Parameter list_of(Parameter parameter) {
  parameter.is_list = true;
  return parameter;
}

constexpr Parameter only_in_complex(Parameter parameter) {
  parameter.is_only_in_complex = true;
  return parameter;
}

constexpr Parameter only_in_real(Parameter parameter) {
  parameter.is_only_in_real = true;
  return parameter;
}

// CBLAS's values.
inline constexpr int kRowMajor = 101;
inline constexpr int kColumnMajor = 102;
inline constexpr int kNoTranspose = 111;
inline constexpr int kTranspose = 112;
inline constexpr int kConjugateTranspose = 113;
inline constexpr int kUpper = 121;
inline constexpr int kLower = 122;
inline constexpr int kNonUnit = 131;
inline constexpr int kUnit = 132;
inline constexpr int kLeft = 141;
inline constexpr int kRight = 142;

// The parameters that several families of routines have. A family declares any others with its signatures.
namespace parameter {

inline constexpr Parameter layout{"layout", "rc", kRowMajor, Kind::layout};
inline constexpr Parameter side{"side", "lr", kLeft}, uplo{"uplo", "ul", kUpper}, diag{"diag", "nu", kNonUnit};
inline constexpr Parameter trans{"trans", "ntc", kNoTranspose};
inline constexpr Parameter m{"m", Kind::size}, n{"n", Kind::size}, k{"k", Kind::size}, nrhs{"nrhs", Kind::size};
inline constexpr Parameter alpha{"alpha", Kind::scalar}, beta{"beta", Kind::scalar};
inline constexpr Parameter real_alpha{"alpha", Kind::real_scalar}, real_beta{"beta", Kind::real_scalar};
inline constexpr Parameter a{"a", Kind::array}, b{"b", Kind::array}, c{"c", Kind::array};
inline constexpr Parameter lda{"lda", Kind::integer}, ldb{"ldb", Kind::integer}, ldc{"ldc", Kind::integer};
inline constexpr Parameter ipiv{"ipiv", Kind::array}, jpvt{"jpvt", Kind::array}, tau{"tau", Kind::array};
inline constexpr Parameter rcond{"rcond", Kind::array}, rank{"rank", Kind::status};
inline constexpr Parameter work{"work", Kind::workspace}, lwork{"lwork", Kind::workspace_size};
inline constexpr Parameter rwork{"rwork", Kind::workspace}, lrwork{"lrwork", Kind::workspace_size};
inline constexpr Parameter iwork{"iwork", Kind::workspace}, liwork{"liwork", Kind::workspace_size};
inline constexpr Parameter info{"info", Kind::status};

}  // namespace parameter

}  // namespace blastoff
