#include "gpu_kernels/strips.h"

#include <bit>

#include "embedded_text.h"

namespace blastoff {

ProgramText strip_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts) {
  parts.insert(parts.begin(), embedded::strips_cl);
  ProgramText text = element_program(device, precision, std::move(parts));
  // A GPU needs this many work-items to keep its loads in flight. On a CPU, more only add to the cost of barriers.
  const Index on_gpu = device.nvidia_generation > 0 ? 512 : 256;
  const auto allowed = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(device.max_work_group)));
  text.threads = std::min(device.is_cpu ? 16 : on_gpu, allowed);
  return text.define("BLOCK", kDiagonalBlock).define("STRIP", kStrip);
}

}  // namespace blastoff
