#include "gpu_kernels/program.h"

#include <bit>

#include "device/program_cache.h"
#include "embedded_text.h"

namespace blastoff {

ProgramText& ProgramText::define(const char* macro, Index value) {
  options.append(" -D").append(macro).append("=").append(std::to_string(value));
  return *this;
}

ProgramText element_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts) {
  parts.insert(parts.begin(), embedded::elements_cl);
  std::string options = is_complex(precision) ? " -DCOMPLEX=1" : " -DCOMPLEX=0";
  if (device.exact_single_division) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  return {precision, std::min<Index>(128, device.max_work_group), parts, options};
}

ProgramText strip_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts) {
  parts.insert(parts.begin(), embedded::strips_cl);
  ProgramText text = element_program(device, precision, std::move(parts));
  // A GPU needs this many work-items to keep its loads in flight. On a CPU, more only add to the cost of barriers.
  const Index on_gpu = device.nvidia_generation > 0 ? 512 : 256;
  const auto allowed = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(device.max_work_group)));
  text.threads = std::min(device.is_cpu ? 16 : on_gpu, allowed);
  return text.define("BLOCK", kDiagonalBlock).define("STRIP", kStrip);
}

cl::Program build_program(const Device& device, const ProgramText& text, const std::string& cache_dir) {
  std::string source(embedded::prelude_cl);
  for (const std::string_view part : text.parts) source += part;
  // Some drivers print the compiler's warnings on the host program's stderr.
  const std::string options = std::string("-w -cl-std=CL1.2 -DREAL=") + opencl_type(text.precision) +
                              " -DTHREADS=" + std::to_string(text.threads) + text.options;
  return build_cached(device.context, device.info, source, options, cache_dir, device.may_compile);
}

cl::Event Kernel::enqueue(const Stream& stream, const Grid& grid) const {
  std::vector<cl::Event> wait_list;
  if (stream.after() != nullptr) wait_list.push_back(stream.after);
  const cl::NDRange all(static_cast<std::size_t>(grid.groups * threads), static_cast<std::size_t>(grid.layers));
  const cl::NDRange group(static_cast<std::size_t>(threads), 1);
  cl::Event done;
  stream.queue.enqueueNDRangeKernel(handle, cl::NullRange, all, group, &wait_list, &done);
  stream.queue.flush();
  stream.record(done);
  return done;
}

}  // namespace blastoff
