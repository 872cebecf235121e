#include "gpu_kernels/strips.h"

#include <bit>

#include "embedded_text.h"

namespace blastoff {
namespace {

// As many as keep a compute unit's loads in flight. On a CPU, more only add to the cost of barriers.
Index panel_threads(const DeviceInfo& device) {
  if (device.is_cpu) return 16;
  return device.nvidia_generation > 0 ? 512 : 256;
}

}  // namespace

ProgramText strip_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts) {
  parts.insert(parts.begin(), embedded::strips_cl);
  ProgramText text = element_program(device, precision, std::move(parts));
  text.options += " -DBLOCK=" + std::to_string(kDiagonalBlock) + " -DSTRIP=" + std::to_string(kStrip);
  return text;
}

ProgramText panel_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts) {
  ProgramText text = strip_program(device, precision, std::move(parts));
  const auto allowed = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(device.max_work_group)));
  text.threads = std::min(panel_threads(device), allowed);
  return text;
}

ProgramText householder_program(const DeviceInfo& device, Precision precision, std::string_view part) {
  return panel_program(device, precision, {embedded::householder_cl, part});
}

}  // namespace blastoff
