#include "gpu_kernels/program.h"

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

cl::Program build_program(const Device& device, const ProgramText& text, const std::string& cache_dir) {
  std::string source(embedded::prelude_cl);
  for (const std::string_view part : text.parts) source += part;
  // Some drivers print the compiler's warnings on the host program's stderr.
  const std::string options = std::string("-w -cl-std=CL1.2 -DREAL=") + opencl_type(text.precision) +
                              " -DTHREADS=" + std::to_string(text.threads) + text.options;
  return build_cached(device.context, device.info, source, options, cache_dir);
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
