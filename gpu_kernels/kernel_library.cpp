#include "gpu_kernels/kernel_library.h"

#include "device/program_cache.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {

std::optional<GemmKernels> load_kernels(const Device& device, Precision precision, const Settings& settings,
                                        const std::function<void(const std::string&)>& report) {
  bool reported = false;
  for (const Variant& variant : variants_for(device.info, precision, settings.kernel)) {
    try {
      GemmKernels kernels(variant, build_cached(device.context, device.info, variant.source(),
                                                variant.build_options(), settings.cache_dir));
      check_known_answer(device, kernels);
      return kernels;
    } catch (const std::exception& error) {
      if (std::exchange(reported, true)) continue;
      report("not using the " + std::string(variant.name) + " kernel on " + device.info.name + ": " +
             describe(error));
    }
  }
  return {};
}

}  // namespace blastoff
