#include "gpu_kernels/gemm/variants.h"

#include <fmt/format.h>

#include "embedded_text.h"

namespace blastoff {
namespace {

struct VariantRow {
  bool applies;  // To this device and precision, under these settings.
  Variant variant;
};

// The variants that need particular hardware, fastest first.
std::vector<VariantRow> variant_table(const DeviceInfo& device, Precision real_type, const Settings& settings) {
  using namespace embedded;
  const bool is_single = !is_double(real_type);
  // On Hopper the FP64 tensor cores match the FP32 units' peak and are easier to keep busy, so they serve single
  // precision too. Generation 10 has half of Hopper's FP64 rate, and later consumer chips next to none.
  const bool fp64_tensor_wins =
      device.ieee_double && (device.nvidia_generation == 9 || (device.nvidia_generation == 10 && !is_single));
  return {
      // Verification passes over this row, because sums in double let it notice far smaller errors.
      {.applies = fp64_tensor_wins && is_single && settings.kernel == KernelChoice::automatic && !settings.verify,
       .variant = {.name = "bf16-split",
                   .own_sources = {bulk_ring_cl, warp_tiles_cl, bf16_parts_cl, bf16_split_cl},
                   .own_options = " -DWARP_ROWS=16",
                   .real_type = Precision::s,
                   .sum_type = Precision::s,
                   .packing = {.tile = 128, .step = 32, .real_bytes = 6},
                   .threads = 256}},
      {.applies = fp64_tensor_wins && settings.kernel != KernelChoice::portable,
       .variant = {.name = "fp64-tensor",
                   .own_sources = {bulk_ring_cl, warp_tiles_cl, fp64_tensor_cl},
                   .own_options = " -DWARP_ROWS=32",
                   .real_type = real_type,
                   .sum_type = Precision::d,
                   .packing = {.tile = 128, .step = 16, .real_bytes = 8},
                   .threads = 512}},
  };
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
  return {.name = "portable",
          .own_sources = {embedded::portable_cl},
          .own_options = fmt::format(" -DROWS={} -DCOLS={} -DSTAGES={}", tuning.rows, tuning.cols, tuning.stages),
          .real_type = real_type,
          .sum_type = real_type,
          .packing = {.tile = tuning.tile, .step = tuning.step, .real_bytes = element_bytes(real_type)},
          .threads = tuning.threads(),
          .tuning = tuning};
}

std::vector<Variant> variants_for(const DeviceInfo& device, Precision precision, const Settings& settings) {
  if (!device.supports(precision)) return {};
  const Precision real_type = real_part(precision);
  std::vector<Variant> variants;
  for (const VariantRow& row : variant_table(device, real_type, settings)) {
    if (row.applies) variants.push_back(row.variant);
  }

  // Every device falls back on the portable variant: first as it was tuned, and then in ever smaller tiles.
  const std::optional<Tuning> tuned = load_tuning(device, real_type, settings.cache_dir);
  if (tuned) variants.push_back(portable_variant(real_type, *tuned));
  // These tiles take at most 16 KiB of local memory, half of what OpenCL guarantees. The last needs one work-item.
  for (const Index tile : {128, 64, 8}) {
    const Tuning tuning{.tile = tile, .step = 64 / element_bytes(real_type), .rows = 8, .cols = 8, .stages = 1};
    if (tuning.threads() <= device.max_work_group && tuning != tuned)
      variants.push_back(portable_variant(real_type, tuning));
  }
  return variants;
}

}  // namespace blastoff
