#include "gpu_kernels/kernel_library.h"

#include "gpu_kernels/known_answer.h"

namespace blastoff {

void KernelLibrary::report(const std::string& name, const std::exception& error) const {
  report_("not using the " + name + " kernel on " + device_.info.name + ": " + describe(error));
}

GemmKernels* KernelLibrary::gemm(Precision precision) {
  const auto [entry, is_new] = gemm_.try_emplace(real_part(precision));
  std::optional<GemmKernels>& kernels = entry->second;
  for (const Variant& variant :
       is_new ? variants_for(device_.info, precision, settings_) : std::vector<Variant>{}) {
    try {
      check_known_answer(device_,
                         kernels.emplace(variant, build_program(device_, variant.program(), settings_.cache_dir)));
      break;
    } catch (const std::exception& error) {
      kernels.reset();
      report(variant.name, error);
    }
  }
  return kernels ? &*kernels : nullptr;
}

template <class Kernels>
Kernels* KernelLibrary::element_kernels(ByPrecision<Kernels>& known, Precision precision, const char* name) {
  const auto [entry, is_new] = known.try_emplace(precision);
  try {
    if (is_new) entry->second.emplace(device_, precision, settings_.cache_dir);
  } catch (const std::exception& error) {
    report(name, error);
  }
  return entry->second ? &*entry->second : nullptr;
}

TriangleKernel* KernelLibrary::triangles(Precision precision) {
  return element_kernels(triangles_, precision, "triangle");
}

VectorKernels* KernelLibrary::vectors(Precision precision) {
  return element_kernels(vectors_, precision, "vector");
}

}  // namespace blastoff
