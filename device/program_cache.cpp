// A cache file is named by the hash of everything that shaped the binary. It holds the binary's own hash on one
// line and then the binary, because drivers crash on a damaged one.
#include "device/program_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>

namespace blastoff {
namespace {

namespace fs = std::filesystem;
using Binary = std::vector<unsigned char>;

std::string hash_of(std::string_view bytes) { return std::to_string(std::hash<std::string_view>{}(bytes)); }
std::string_view text_of(const Binary& binary) {
  return {reinterpret_cast<const char*>(binary.data()), binary.size()};
}

// A binary is code, so only one that nobody else could have written is loaded.
bool is_private_file(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<Binary> load(const fs::path& path) {
  if (!is_private_file(path)) return {};
  std::ifstream file(path, std::ios::binary);
  std::string hash;
  std::getline(file, hash);
  Binary binary(std::istreambuf_iterator<char>(file), {});
  if (binary.empty() || hash != hash_of(text_of(binary))) return {};
  return binary;
}

// Renaming a finished file into place lets many processes fill the cache at once.
void store(const fs::path& path, const Binary& binary) {
  std::error_code ignored;
  if (fs::create_directories(path.parent_path(), ignored)) {
    fs::permissions(path.parent_path(), fs::perms::owner_all, ignored);
  }
  std::string temporary = path.string() + ".XXXXXX";
  const int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0) return;
  const std::string contents = hash_of(text_of(binary)).append("\n").append(text_of(binary));
  const bool complete = write(file, contents.data(), contents.size()) == std::ssize(contents);
  if (close(file) != 0 || !complete || rename(temporary.c_str(), path.c_str()) != 0) unlink(temporary.c_str());
}

}  // namespace

cl::Program build_cached(const cl::Context& context, const DeviceInfo& device, const std::string& source,
                         const std::string& options, const std::string& cache_dir) {
  const std::string key = device.name + '\n' + device.driver + '\n' + options + '\n' + source;
  const fs::path path = fs::path(cache_dir) / ("program-" + hash_of(key) + ".bin");

  if (const auto binary = cache_dir.empty() ? std::nullopt : load(path)) {
    try {
      cl::Program program(context, {device.handle}, {*binary});
      program.build(options.c_str());
      return program;
    } catch (const cl::Error&) {
      unlink(path.c_str());  // The driver no longer takes it.
    }
  }

  cl::Program program(context, source);
  try {
    program.build(options.c_str());
  } catch (const cl::BuildError& error) {
    throw std::runtime_error(describe(error) + ": " +
                             program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.handle).substr(0, 400));
  }
  if (!cache_dir.empty()) store(path, program.getInfo<CL_PROGRAM_BINARIES>().at(0));
  return program;
}

}  // namespace blastoff
