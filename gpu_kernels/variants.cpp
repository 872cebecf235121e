#include "gpu_kernels/variants.h"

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
  return {real_type,
          threads,
          {kTiles, own_source, kPack, kMultiply},
          std::string(" -DPACKED=") + opencl_type(packing.packed_type) + " -DTILE=" + std::to_string(packing.tile) +
              " -DSTEP=" + std::to_string(packing.step)};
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

  // 16 KiB of local memory at most, half of what OpenCL guarantees. Work-groups as small as one item are allowed.
  for (const Index side : {16, 8, 1}) {
    if (side * side > device.max_work_group) continue;
    const Packing packing{.tile = 8 * side, .step = 64 / element_bytes(real), .packed_type = real};
    variants.push_back({"portable", kPortable, real, packing, side * side});
  }
  return variants;
}

}  // namespace blastoff
