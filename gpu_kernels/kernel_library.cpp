#include "gpu_kernels/kernel_library.h"

#include "gpu_kernels/triangular/triangle_kernel.h"

namespace blastoff {

std::string KernelLibrary::refusal(const std::string& name, const std::string& problem) const {
  return "not using the " + name + " kernel on " + device_.info.name + ": " + problem;
}

// An OpenCL error may mean that a candidate asks too much of the device. The device is at fault only if the last
// and most modest candidate gets an error too, and then nothing is held against the other candidates.
void KernelLibrary::choose(Choice& choice, const std::vector<std::string>& candidates, const Build& build) {
  constexpr int kMostDeviceFaults = 3;  // Building is slow, so it is not tried for ever.
  if (choice.device_faults == kMostDeviceFaults) return;
  std::string warning;
  std::size_t candidate = choice.next_candidate;
  for (; candidate < candidates.size() && !choice.kernels; ++candidate) {
    try {
      choice.kernels = build(candidate);
    } catch (const std::exception& error) {
      if (is_out_of_host_or_device_memory(error)) throw;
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
}

GemmKernels* KernelLibrary::gemm(Precision precision) {
  Choice& choice = choices_[{typeid(GemmKernels), real_part(precision)}];
  if (!choice.kernels) {
    const std::vector<Variant> variants = variants_for(device_.info, precision, settings_);
    std::vector<std::string> names(variants.size());
    std::ranges::transform(variants, names.begin(), &Variant::name);
    choose(choice, names, [&](std::size_t candidate) {
      const Variant& variant = variants[candidate];
      auto kernels =
          std::make_shared<GemmKernels>(variant, build_program(device_, variant.program(), settings_.cache_dir));
      check_known_answer(device_, *kernels);
      return kernels;
    });
  }
  return static_cast<GemmKernels*>(choice.kernels.get());
}

void KernelLibrary::retire(const KernelsUsed& used) {
  std::string names;
  if (used.gemm) {
    std::shared_ptr<void>& kernels = choices_[{typeid(GemmKernels), real_part(used.precision)}].kernels;
    names = static_cast<GemmKernels*>(kernels.get())->variant().name;
    kernels.reset();
  }
  if (used.triangles) {
    names += used.gemm ? " kernel or the triangle" : "triangle";
    choices_[{typeid(TriangleKernel), used.precision}].kernels.reset();
  }
  report_(refusal(names, "a result failed verification, so the CPU computes it"));
}

}  // namespace blastoff
