#include "gpu_kernels/kernel_library.h"

#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

// Building is slow, so it is not tried for ever.
constexpr int kMostDeviceFaults = 3;

}  // namespace

std::string KernelLibrary::refusal(const std::string& name, const std::string& problem) const {
  return "not using the " + name + " kernel on " + device_.info.name + ": " + problem;
}

// An OpenCL error may mean that a candidate asks too much of the device. Only if the last and most modest gets one
// too is it the device's fault, and then nothing is held against the others.
template <class Kernels, class Build>
Kernels* KernelLibrary::choose(Choice<Kernels>& choice, const std::vector<std::string>& candidates, Build build) {
  if (choice.device_faults == kMostDeviceFaults) return nullptr;
  std::string warning;
  std::size_t candidate = choice.next_candidate;
  for (; candidate < candidates.size() && !choice.kernels; ++candidate) {
    try {
      choice.kernels.emplace(build(candidate));
    } catch (const std::bad_alloc&) {
      throw;  // The candidate is not to blame.
    } catch (const std::exception& error) {
      if (is_out_of_memory(error)) throw;
      if (candidate + 1 == candidates.size() && dynamic_cast<const cl::Error*>(&error) != nullptr) {
        ++choice.device_faults;
        throw;
      }
      const std::string problem = refusal(candidates[candidate], describe(error));
      if (!warning.ends_with(problem)) warning.append(warning.empty() ? "" : "; ").append(problem);
    }
  }
  choice.next_candidate = candidate;
  if (!warning.empty()) report_(warning);
  return choice.kernels ? &*choice.kernels : nullptr;
}

GemmKernels* KernelLibrary::gemm(Precision precision) {
  Choice<GemmKernels>& choice = gemm_[real_part(precision)];
  if (choice.kernels) return &*choice.kernels;
  const std::vector<Variant> variants = variants_for(device_.info, precision, settings_);
  std::vector<std::string> names(variants.size());
  std::ranges::transform(variants, names.begin(), &Variant::name);
  return choose(choice, names, [&](std::size_t number) {
    GemmKernels kernels(variants[number], build_program(device_, variants[number].program(), settings_.cache_dir));
    check_known_answer(device_, kernels);
    return kernels;
  });
}

template <class Kernels>
Kernels* KernelLibrary::get(Precision precision) {
  Choice<Kernels>& choice = std::get<ByPrecision<Kernels>>(others_)[precision];
  if (choice.kernels) return &*choice.kernels;
  return choose(choice, {Kernels::kName},
                [&](std::size_t) { return Kernels(device_, precision, settings_.cache_dir); });
}

template TriangleKernel* KernelLibrary::get(Precision);
template VectorKernels* KernelLibrary::get(Precision);
template LuKernels* KernelLibrary::get(Precision);
template CholeskyKernel* KernelLibrary::get(Precision);
template QrKernels* KernelLibrary::get(Precision);
template ReductionKernels* KernelLibrary::get(Precision);

void KernelLibrary::retire(const KernelsUsed& used) {
  std::string names;
  if (std::optional<GemmKernels>& kernels = gemm_[real_part(used.precision)].kernels; used.gemm) {
    names = kernels->variant().name;
    kernels.reset();
  }
  if (used.triangles) {
    names += used.gemm ? " kernel or the triangle" : "triangle";
    std::get<ByPrecision<TriangleKernel>>(others_)[used.precision].kernels.reset();
  }
  report_(refusal(names, "a result failed verification, so the CPU computes it"));
}

}  // namespace blastoff
