// A cache file holds the binary's hash on one line and then the binary, because drivers crash on a damaged one.
#include "device/program_cache.h"

#include "device/cache.h"

namespace blastoff {
namespace {

using Binary = std::vector<unsigned char>;

std::optional<Binary> load(const CacheFile& file) {
  const std::string contents = file.load().value_or("");
  const std::size_t line_end = contents.find('\n');
  if (line_end == std::string::npos) return {};
  const std::string_view binary = std::string_view(contents).substr(line_end + 1);
  if (contents.substr(0, line_end) != hash_of(binary)) return {};
  return Binary(binary.begin(), binary.end());
}

void store(const CacheFile& file, const Binary& binary) {
  const std::string_view text(reinterpret_cast<const char*>(binary.data()), binary.size());
  file.store(hash_of(text).append("\n").append(text));
}

}  // namespace

cl::Program build_cached(const cl::Context& context, const DeviceInfo& device, const std::string& source,
                         const std::string& options, const std::string& cache_dir) {
  const CacheFile file(cache_dir, "program", device.name + '\n' + device.driver + '\n' + options + '\n' + source,
                       "bin");
  if (const auto binary = load(file)) {
    try {
      cl::Program program(context, {device.handle}, {*binary});
      program.build(options.c_str());
      return program;
    } catch (const cl::Error&) {
      std::remove(file.path().c_str());  // The driver no longer takes it.
    }
  }

  cl::Program program(context, source);
  try {
    program.build(options.c_str());
  } catch (const cl::BuildError& error) {
    throw std::runtime_error(describe(error) + ": " +
                             program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.handle).substr(0, 400));
  }
  if (!cache_dir.empty()) store(file, program.getInfo<CL_PROGRAM_BINARIES>().at(0));
  return program;
}

}  // namespace blastoff
