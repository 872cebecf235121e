// A cache file holds the binary's hash on one line and then the binary, because drivers crash on a damaged one.
#include "device/program_cache.h"

#include "device/ptx_target.h"
#include "host/cache.h"

namespace blastoff {
namespace {

std::optional<std::string> load(const CacheFile& file) {
  const std::string contents = file.load().value_or("");
  const std::size_t line_end = contents.find('\n');
  if (line_end == std::string::npos) return {};
  std::string binary = contents.substr(line_end + 1);
  if (contents.substr(0, line_end) != hash_of(binary)) return {};
  return binary;
}

std::string binary_of(const cl::Program& program) {
  const auto binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
  return {binary.begin(), binary.end()};
}

cl::Program from_binary(const cl::Context& context, const DeviceInfo& device, const std::string& binary) {
  return {context, {device.handle}, {std::vector<unsigned char>(binary.begin(), binary.end())}};
}

cl::Program built(cl::Program program, const DeviceInfo& device, const std::string& options) {
  try {
    program.build(options.c_str());
  } catch (const cl::BuildError& error) {
    throw std::runtime_error(describe(error) + ": " +
                             program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.handle).substr(0, 400));
  }
  return program;
}

}  // namespace

cl::Program build_cached(const cl::Context& context, const DeviceInfo& device, const std::string& source,
                         const std::string& options, const std::string& cache_dir, bool may_compile) {
  const CacheFile file(cache_dir, "program", device.name + '\n' + device.driver + '\n' + options + '\n' + source,
                       "bin");
  if (const auto binary = load(file)) {
    try {
      cl::Program program = from_binary(context, device, *binary);
      program.build(options.c_str());
      return program;
    } catch (const cl::Error&) {
      std::remove(file.path().c_str());  // The driver no longer takes it.
    }
  }

  if (!may_compile) throw NotCompiled();
  cl::Program program = built({context, source}, device, options);
  if (cache_dir.empty() && device.nvidia_generation == 0) return program;  // Making a binary can take long.
  std::string binary = binary_of(program);
  if (const auto specific = for_specific_target(binary)) binary = *specific;
  // NVIDIA's binary is PTX, which the driver assembles into a cache of its own at the first load.
  if (device.nvidia_generation > 0) program = built(from_binary(context, device, binary), device, options);
  file.store(hash_of(binary).append("\n").append(binary));
  return program;
}

}  // namespace blastoff
