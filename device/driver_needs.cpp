#include "device/driver_needs.h"

#include <fmt/format.h>
#include <glob.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>
#include <thread>

#include "host/spare_memory.h"

namespace blastoff {
namespace {

// Each thread takes a stack and an allocator's arena, and the program must still have room after us.
constexpr Index kAddressSpace = Index{3} << 30;
constexpr Index kAddressSpacePerCpu = Index{160} << 20;
constexpr Index kCompilerFileBytes = Index{32} << 20;
constexpr Index kDescriptors = 64;
// Up to 17 of ours and a few of a GPU's driver. A driver for CPUs adds one for each, even if it is only listed.
constexpr std::size_t kThreads = 32;
constexpr std::size_t kThreadStackBytes = 1 << 20;

Index limit_of(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return static_cast<Index>(std::min<rlim_t>(limit.rlim_cur, std::numeric_limits<Index>::max()));
}

void require_address_space() {
  std::array<Index, 6> pages{};  // The first is all that is mapped, and the last the data.
  std::ifstream usage("/proc/self/statm");
  for (Index& count : pages) usage >> count;
  const Index needed = kAddressSpace + kAddressSpacePerCpu * std::thread::hardware_concurrency();
  for (const auto& [resource, option, used] :
       {std::tuple{RLIMIT_AS, 'v', pages.front()}, {RLIMIT_DATA, 'd', pages.back()}}) {
    if (limit_of(resource) - used * sysconf(_SC_PAGESIZE) >= needed) continue;
    throw std::runtime_error(fmt::format(
        "`ulimit -{}` leaves less than the {} MiB of address space that a driver may take", option, needed >> 20));
  }
}

void require_descriptors() {
  const SpareMemory spare;
  std::error_code failure;
  const auto open = std::distance(std::filesystem::directory_iterator("/proc/self/fd", failure), {});
  if (failure == std::errc::too_many_files_open || limit_of(RLIMIT_NOFILE) - open < kDescriptors) {
    throw std::runtime_error(
        fmt::format("`ulimit -n` leaves fewer than the {} descriptors that a driver may take", kDescriptors));
  }
}

void require_thread_stacks() {
  pthread_attr_t defaults;
  std::size_t bytes = 0;
  if (pthread_getattr_default_np(&defaults) != 0) return;
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  if (bytes < kThreadStackBytes)
    throw std::runtime_error("`ulimit -s` is below the 1024 KiB that a driver's threads need");
}

// Several limits apply and other processes share them, so the only sure way to know is to start the threads.
void require_threads() {
  const std::size_t needed = kThreads + std::thread::hardware_concurrency();
  std::vector<pthread_t> threads;  // A std::thread would take an allocator's arena as it ends.
  threads.reserve(needed);
  const auto wait_for_release = [](void* release) -> void* {
    const std::lock_guard lock(*static_cast<std::mutex*>(release));
    return nullptr;
  };
  std::mutex release;
  release.lock();
  pthread_t started{};
  while (threads.size() < needed && pthread_create(&started, nullptr, wait_for_release, &release) == 0)
    threads.push_back(started);
  release.unlock();
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  if (threads.size() < needed) throw TooFewThreads();
}

bool linker_is_on_path() {
  const char* path = secure_getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  folders.exceptions(std::ios::badbit);  // Otherwise a lack of memory would look like the end of the PATH.
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty() && access((folder + "/ld").c_str(), X_OK) == 0) return true;
  }
  return false;
}

bool pocl_has_room_for_files() {
  const char* folder = nullptr;
  for (const char* variable : {"POCL_CACHE_DIR", "XDG_CACHE_HOME", "HOME"}) {
    if (folder == nullptr || *folder == '\0') folder = secure_getenv(variable);
  }
  std::error_code ignored;  // The space is then unlimited.
  const auto free_bytes = std::filesystem::space(folder != nullptr ? folder : "/tmp", ignored).available;
  return free_bytes >= kCompilerFileBytes && limit_of(RLIMIT_FSIZE) >= kCompilerFileBytes;
}

}  // namespace

void require_room_for_a_driver() {
  require_thread_stacks();
  require_descriptors();
  require_address_space();
  require_threads();
}

void require_signs_of_a_gpu() {
  for (const char* variable :
       {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "OPENCL_LAYERS", "POCL_DEVICES"}) {
    if (secure_getenv(variable) != nullptr) return;
  }
  const auto count = [](const char* pattern) {
    glob_t found{};
    const std::size_t matches = glob(pattern, GLOB_BRACE | GLOB_NOSORT, nullptr, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return matches;
  };
  const bool only_pocl = count("/etc/OpenCL/vendors/*.icd") == 1 && count("/etc/OpenCL/vendors/pocl.icd") == 1;
  if (only_pocl && count("/dev/{nvidia*,dri/render*,kfd,dxg}") == 0) {
    throw std::runtime_error("no GPU found (there is none in /dev, and the only OpenCL driver is PoCL)");
  }
}

// PoCL links each kernel for a CPU by running `ld` and waiting for it, as late as the kernel's launch.
const char* obstacle_to_compiling(const DeviceInfo& device) {
  if (!device.is_cpu || !device.is_pocl()) return nullptr;
  struct sigaction on_child{};
  sigaction(SIGCHLD, nullptr, &on_child);
  if (on_child.sa_handler == SIG_IGN || (on_child.sa_flags & SA_NOCLDWAIT) != 0) {
    return "PoCL cannot compile while SIGCHLD is ignored";
  }
  if (!pocl_has_room_for_files()) return "PoCL cannot compile with a full disk or a low `ulimit -f`";
  return linker_is_on_path() ? nullptr : "PoCL cannot compile without ld on the PATH";
}

}  // namespace blastoff
