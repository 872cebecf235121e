#include "gpu_kernels/gemm/variants.h"

#include <fmt/format.h>

#include "embedded_text.h"

namespace blastoff {
namespace {

Variant fp64_tensor_variant(Precision real_type) {
  return {"fp64-tensor",
          {embedded::bulk_ring_cl, embedded::warp_tiles_cl, embedded::fp64_tensor_cl},
          " -DWARP_ROWS=32",
          real_type,
          Precision::d,
          {.tile = 128, .step = 16, .real_bytes = 8},
          512};
}

Variant bf16_split_variant() {
  return {"bf16-split",
          {embedded::bulk_ring_cl, embedded::warp_tiles_cl, embedded::bf16_parts_cl, embedded::bf16_split_cl},
          " -DWARP_ROWS=16",
          Precision::s,
          Precision::s,
          {.tile = 128, .step = 32, .real_bytes = 6},
          256};
}

}  // namespace

ProgramText Variant::program() const {
  std::vector<std::string_view> parts{embedded::tiles_cl};
  parts.insert(parts.end(), own_sources.begin(), own_sources.end());
  parts.insert(parts.end(), {embedded::pack_cl, embedded::multiply_cl});
  return {real_type, threads, parts,
          fmt::format(" -DSUM={} -DTILE={} -DSTEP={} -DSTEP_BYTES={}{}", opencl_type(sum_type), packing.tile,
                      packing.step, packing.step_bytes(), own_options)};
}

std::string Variant::description() const {
  return fmt::format("{} {}{}", opencl_type(real_type), name, tuning ? " (" + tuning->text() + ")" : "");
}

Variant portable_variant(Precision real_type, const Tuning& tuning) {
  return {"portable",
          {embedded::portable_cl},
          fmt::format(" -DROWS={} -DCOLS={} -DSTAGES={}", tuning.rows, tuning.cols, tuning.stages),
          real_type,
          real_type,
          {tuning.tile, tuning.step, element_bytes(real_type)},
          tuning.threads(),
          tuning};
}

std::vector<Variant> variants_for(const DeviceInfo& device, Precision precision, const Settings& settings) {
  if (!device.supports(precision)) return {};
  const Precision real = real_part(precision);
  std::vector<Variant> variants;

  // On Hopper the FP64 tensor cores match the FP32 units' peak and are easier to keep busy, so they serve single
  // precision too. Generation 10 has half that rate, and later consumer chips next to none.
  const bool tensor_cores_win =
      device.nvidia_generation == 9 || (device.nvidia_generation == 10 && is_double(real));
  if (settings.kernel != KernelChoice::portable && tensor_cores_win && device.ieee_double) {
    // Sums in double let verification notice far smaller errors.
    if (settings.kernel == KernelChoice::automatic && !is_double(real) && !settings.verify)
      variants.push_back(bf16_split_variant());
    variants.push_back(fp64_tensor_variant(real));
  }

  const std::optional<Tuning> tuned = load_tuning(device, real, settings.cache_dir);
  if (tuned) variants.push_back(portable_variant(real, *tuned));
  // 16 KiB of local memory at most, half of what OpenCL guarantees. Work-groups as small as one item are allowed.
  for (const Index tile : {128, 64, 8}) {
    const Tuning tuning{.tile = tile, .step = 64 / element_bytes(real), .rows = 8, .cols = 8, .stages = 1};
    if (tuning.threads() <= device.max_work_group && tuning != tuned)
      variants.push_back(portable_variant(real, tuning));
  }
  return variants;
}

}  // namespace blastoff
