#include <dlfcn.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workbench.h"
#include "cpu_fallback/cpu_routine.h"

namespace blastoff {
namespace {

constexpr Index kSize = 150;  // More than one tile, and more than one diagonal block.

// Through the preload and straight on the CPU BLAS. A is near the identity, so a solve is well conditioned.
template <class T>
bool results_agree(const Routine& routine, const CpuLibrary& library) {
  const auto matrix = [](double scale, Index seed) {
    std::vector<T> values(kSize * kSize);
    for (T& value : values) {
      seed = (seed * 75 + 74) % 65537;
      value = scalar_as<T>(std::polar(scale, static_cast<double>(seed)));
    }
    return values;
  };
  std::vector<T> a = matrix(0.5 / kSize, 1);
  for (Index i = 0; i < kSize; ++i) a.data()[i * (kSize + 1)] = 1;
  const std::vector<T> b = matrix(1, 2);
  const auto result_of = [&](const CpuFunction& function) {
    if (function.address == nullptr) throw std::runtime_error(fmt::format("{} was not found", routine.name.data()));
    std::vector<T> output = matrix(1, 3);
    Call call =
        arguments_of({routine.id, std::vector(parameters_of_kind(routine, Kind::size).size(), kSize), "", true});
    set_matrices(call, a.data(), b.data(), output.data());
    call_on_cpu(function, call);
    return output;
  };
  const Symbol symbol{routine.id, {Convention::fortran, Affixes::none}};
  const double tolerance = is_double(routine.precision) ? 1e-12 : 1e-4;
  return std::ranges::equal(result_of({dlsym(RTLD_DEFAULT, spell(symbol).data()), Convention::fortran}),
                            result_of(library.find(routine.id)),
                            [&](T ours, T theirs) { return std::abs(ours - theirs) < tolerance; });
}

}  // namespace

int self_test() {
  const CpuLibrary library = CpuLibrary::open(settings_for("").cpu_blas);
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    for (const Operation operation : {Operation::gemm, Operation::trsm}) {
      const Routine& row = routine(routine_for(operation, precision));
      if (!with_element_type(precision, [&]<class T>(T) { return results_agree<T>(row, library); })) {
        throw std::runtime_error(fmt::format("{} gave another result than the CPU BLAS", row.name.data()));
      }
    }
  }
  return EXIT_SUCCESS;
}

}  // namespace blastoff
