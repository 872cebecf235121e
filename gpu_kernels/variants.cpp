#include "gpu_kernels/variants.h"

#include <fmt/format.h>

namespace blastoff {
namespace {

constexpr std::string_view kTiles =
#include "tiles.cl.inc"
    ;
constexpr std::string_view kPortable =
#include "portable.cl.inc"
    ;
constexpr std::string_view kFp64Tensor =
#include "fp64_tensor.cl.inc"
    ;
constexpr std::string_view kPack =
#include "pack.cl.inc"
    ;
constexpr std::string_view kMultiply =
#include "multiply.cl.inc"
    ;

}  // namespace

ProgramText Variant::program() const {
  std::string options =
      fmt::format(" -DPACKED={} -DTILE={} -DSTEP={}", opencl_type(packing.packed_type), packing.tile, packing.step);
  if (tuning)
    options += fmt::format(" -DROWS={} -DCOLS={} -DSTAGES={}", tuning->rows, tuning->cols, tuning->stages);
  return {real_type, threads, {kTiles, own_source, kPack, kMultiply}, options};
}

std::string Variant::description() const {
  return fmt::format("{} {}{}", opencl_type(real_type), name, tuning ? " (" + tuning->text() + ")" : "");
}

Variant portable_variant(Precision real_type, const Tuning& tuning) {
  return {"portable", kPortable, real_type, {tuning.tile, tuning.step, real_type}, tuning.threads(), tuning};
}

std::vector<Variant> variants_for(const DeviceInfo& device, Precision precision, const Settings& settings) {
  if (!device.supports(precision)) return {};
  const Precision real = real_part(precision);
  std::vector<Variant> variants;

  // On Hopper the FP64 tensor cores match the FP32 units' peak and are easier to keep busy, so single precision is
  // summed in double there. Generation 10 has half that rate, and later consumer chips next to none.
  const bool tensor_cores_win =
      device.nvidia_generation == 9 || (device.nvidia_generation == 10 && is_double(real));
  if (settings.kernel == KernelChoice::automatic && tensor_cores_win && device.ieee_double) {
    variants.push_back(
        {"fp64-tensor", kFp64Tensor, real, {.tile = 128, .step = 16, .packed_type = Precision::d}, 256});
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
