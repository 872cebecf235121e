#include "calibration/profile_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <glob.h>
#include <sched.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "policy/text.h"

namespace blastoff {
namespace {

// The files are all one short line.
std::string contents_of_all(const char* pattern) {
  std::multiset<std::string> lines;  // The order of `glob` follows the host's locale.
  glob_t found{};
  if (glob(pattern, GLOB_BRACE, nullptr, &found) == 0) {
    for (std::size_t i = 0; i < found.gl_pathc; ++i) {
      std::string line;
      std::getline(std::ifstream(found.gl_pathv[i]), line);
      lines.insert(line);
    }
  }
  globfree(&found);
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

// A shared home serves unlike machines, and a profile that never chooses the device never sees it replaced.
std::string installed_gpus() {
  std::string text = contents_of_all("/sys/bus/pci/drivers/{nvidia,amdgpu,i915,xe}/{*:*/device,module/version}") +
                     contents_of_all("/etc/OpenCL/vendors/*.icd");
  for (const char* variable :
       {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    const char* value = secure_getenv(variable);
    text += fmt::format("{}\n", value != nullptr ? value : "");
  }
  return text;
}

int process_cpu_count() {
  cpu_set_t cpus;
  return sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 0;
}

}  // namespace

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    if (line.starts_with("model name") || line.starts_with("CPU part")) {
      return std::string(trimmed(line.substr(line.find(':') + 1)));
    }
  }
  return "unknown";
}

CacheFile cpu_profile_file(const Settings& settings, const CpuLibrary& library, int threads) {
  const int cpus = std::min(threads, process_cpu_count());
  return {settings.cache_dir, "profile-cpu",
          fmt::format("{}\n{}\n{}\n{}", processor_name(), library.name(), threads, cpus), "json"};
}

// The CPUs do the device's copying.
CacheFile device_profile_file(const Settings& settings) {
  return {settings.cache_dir, "profile-device",
          fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", processor_name(), process_cpu_count(), installed_gpus(),
                      lower_case(settings.device), static_cast<int>(settings.kernel), settings.verify,
                      settings.device_memory.value_or(MemoryCap{}).amount),
          "json"};
}

Profile load_profile(const CacheFile& file) {
  try {
    const auto text = file.load();
    return text ? parse_profile(*text) : Profile{};
  } catch (const std::runtime_error&) {
    return {};  // Calibration replaces it.
  }
}

CalibrationLock::CalibrationLock(const std::string& cache_dir) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  if (!make_cache_folder(cache_dir)) return;
  const CacheFile lock(cache_dir, "calibration", host.data(), "lock");
  file_ = open(lock.path().c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  held_ = file_ < 0 || flock(file_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

// Closing would not be enough if a forked child has the descriptor too.
CalibrationLock::~CalibrationLock() {
  if (file_ < 0) return;
  flock(file_, LOCK_UN);
  close(file_);
}

}  // namespace blastoff
