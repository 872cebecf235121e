#include "cpu_fallback/integer_width.h"

#include <bit>

#include "host/loader/loaded_objects.h"

namespace blastoff {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8,
              "a 64-bit integer must also be readable as a 32-bit one, in a register and in memory");

enum class Width { narrow, wide, unknown };

constexpr std::array<float, 3> kValues{1, 2, 1};
constexpr Index kIncrement = 1;

// Level 1 does nothing for a negative length, so a routine is given a length that is 3 in 32 bits and negative in
// 64. `answer_for(length)` is `expected` if the routine did its work, and 0 if it did nothing. A plain 3 comes
// first, because a stub does nothing too.
Width width_of_length(auto answer_for, auto expected) {
  if (answer_for(3) != expected) return Width::unknown;
  const auto answer = answer_for(-(Index{1} << 32) + 3);
  if (answer == expected) return Width::narrow;
  return answer == 0 ? Width::wide : Width::unknown;
}

Width ask_fortran_isamax(void* function) {
  auto* isamax = reinterpret_cast<int (*)(const Index*, const float*, const Index*)>(function);
  return width_of_length([&](Index length) { return isamax(&length, kValues.data(), &kIncrement); }, 2);
}

Width ask_cblas_isamax(void* function) {
  auto* isamax = reinterpret_cast<int (*)(Index, const float*, Index)>(function);
  return width_of_length([&](Index length) { return isamax(length, kValues.data(), kIncrement); }, 1);
}

Width ask_dcopy(void* function) {
  auto* dcopy =
      reinterpret_cast<void (*)(const Index*, const double*, const Index*, double*, const Index*)>(function);
  const auto last_copied = [&](Index length) {
    const std::array<double, 3> from{1, 2, 3};
    std::array<double, 3> to{};
    dcopy(&length, from.data(), &kIncrement, to.data(), &kIncrement);
    return to.back();
  };
  return width_of_length(last_copied, 3.0);
}

// ilaver writes LAPACK's version, which is a small number, over all 64 bits or only the low 32.
Width ask_ilaver(void* ilaver) {
  Index major = -1;
  Index minor = -1;
  Index patch = -1;
  reinterpret_cast<void (*)(Index*, Index*, Index*)>(ilaver)(&major, &minor, &patch);
  if (static_cast<std::int32_t>(major) <= 0) return Width::unknown;
  return major < 0 ? Width::narrow : Width::wide;
}

Width probe(const LoadedObject& library, Affixes affixes) {
  const auto find = [&](const char* name, Spelling spelling) {
    return unless_ours(symbol_in_scope_of(library, spell(name, spelling).data()));
  };
  using enum Convention;
  // Fortran comes first, because a CBLAS wrapper may pass the question on to another library.
  if (void* isamax = find("isamax", {fortran, affixes})) return ask_fortran_isamax(isamax);
  if (void* isamax = find("isamax", {cblas, affixes})) return ask_cblas_isamax(isamax);
  // PyTorch's BLAS has only the routines that PyTorch calls, and R's has no single precision.
  if (void* dcopy = find("dcopy", {fortran, affixes})) return ask_dcopy(dcopy);
  if (void* ilaver = find("ilaver", {fortran, affixes})) return ask_ilaver(ilaver);
  // NumPy's OpenBLAS renames everything but a few routines, and those have its 64-bit integers under plain names.
  for (const Convention convention : {fortran, cblas}) {
    for (const Affixes wide : {Affixes::suffix64, Affixes::scipy_suffix64}) {
      if (find("isamax", {convention, wide}) != nullptr) return Width::wide;
    }
  }
  return Width::unknown;
}

}  // namespace

CpuFunction with_probed_width(void* address, Spelling spelling) {
  if (address == nullptr || spelling.has_suffix()) return {address, spelling.convention, spelling.has_suffix()};
  const auto library = loaded_object_containing(address);
  const Width width = library ? probe(*library, spelling.affixes) : Width::unknown;
  return {address, spelling.convention, width == Width::wide, width != Width::unknown};
}

}  // namespace blastoff
