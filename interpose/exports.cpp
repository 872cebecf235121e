// Every exported name: each row of the routine table in each spelling.

#include "interpose/entry_point.h"

// A plain function cannot take a parameter pack, but a friend of a class template can. That gives each C name the
// signature that the table implies, with no parameter list written out.
#define BLASTOFF_EXPORT(name, id, convention, affixes)                                                  \
  using Entry_##name = EntryPointOf<Symbol{RoutineId::id, {Convention::convention, Affixes::affixes}}>; \
  extern "C" [[gnu::visibility("default")]] Entry_##name::Function name;                                \
  template <class Function>                                                                             \
  struct Definition_##name;                                                                             \
  template <class Result, class... Arguments>                                                           \
  struct Definition_##name<Result(Arguments...)> {                                                      \
    [[gnu::used]] friend Result name(Arguments... values) {                                             \
      return Entry_##name::enter(__builtin_return_address(0), values...);                               \
    }                                                                                                   \
  };                                                                                                    \
  template struct Definition_##name<Entry_##name::Function>;                                            \
  [[maybe_unused]] constexpr auto* kInstantiate_##name = &(name);

// The other spellings are the same code, and would only make clang-tidy take minutes.
#ifdef __clang_analyzer__
#define BLASTOFF_EXPORT_ALSO(...)
#else
#define BLASTOFF_EXPORT_ALSO BLASTOFF_EXPORT
#endif

#define BLASTOFF_EXPORT_CBLAS(id, ...)                       \
  BLASTOFF_EXPORT(cblas_##id, id, cblas, none)               \
  BLASTOFF_EXPORT_ALSO(cblas_##id##64_, id, cblas, suffix64) \
  BLASTOFF_EXPORT_ALSO(scipy_cblas_##id, id, cblas, scipy)   \
  BLASTOFF_EXPORT_ALSO(scipy_cblas_##id##64_, id, cblas, scipy_suffix64)

#define BLASTOFF_EXPORT_FORTRAN(id, ...)                  \
  BLASTOFF_EXPORT(id##_, id, fortran, none)               \
  BLASTOFF_EXPORT_ALSO(id##_64_, id, fortran, suffix64)   \
  BLASTOFF_EXPORT_ALSO(scipy_##id##_, id, fortran, scipy) \
  BLASTOFF_EXPORT_ALSO(scipy_##id##_64_, id, fortran, scipy_suffix64)

namespace blastoff {
BLASTOFF_CBLAS_ONLY(BLASTOFF_SKIP, BLASTOFF_EXPORT_CBLAS)
BLASTOFF_CBLAS_AND_FORTRAN(BLASTOFF_SKIP, BLASTOFF_EXPORT_CBLAS)
BLASTOFF_CBLAS_AND_FORTRAN(BLASTOFF_SKIP, BLASTOFF_EXPORT_FORTRAN)
BLASTOFF_LAPACK(BLASTOFF_SKIP, BLASTOFF_EXPORT_FORTRAN)
// The only Fortran names of level 1: see long_copy.h.
BLASTOFF_EACH(BLASTOFF_SKIP, BLASTOFF_EXPORT_FORTRAN, vectors, copy)
}  // namespace blastoff
