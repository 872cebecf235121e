#include "host/unseen_writers.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <filesystem>
#include <fstream>

#include "host/loader/dynamic_section.h"
#include "host/spare_memory.h"

namespace blastoff {
namespace {

const std::atomic<bool>* program_opened_opencl = nullptr;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool has_pinned_pages() {
  std::ifstream status("/proc/self/status");
  std::string name;
  while (status >> name && name != "VmPin:") {
  }
  long kilobytes = 0;
  return !(status >> kilobytes) || kilobytes > 0;
}

// PyTorch loads CUDA whether or not it is used. Nothing can have been pinned until CUDA has been initialised.
bool has_started_cuda() {
  constexpr int kNotInitialized = 3;
  void* cuda = open_loaded("libcuda.so.1");
  if (cuda == nullptr) return false;
  auto* count_devices = reinterpret_cast<int (*)(int*)>(dlsym(cuda, "cuDeviceGetCount"));
  int count = 0;
  const bool has_started = count_devices == nullptr || count_devices(&count) != kNotInitialized;
  close_loaded(cuda);
  return has_started;
}

// The fabrics' libraries also register memory with a userfaultfd of their own, and a mapping can have only one.
bool has_another_runtime() {
  const auto is_opencl = [](std::string_view name) { return name.starts_with("libOpenCL"); };
  const void* ours = our_addresses().start();
  bool found = true;  // The objects are not visited if memory is short.
  with_loaded_objects([&](std::span<const LoadedObject> objects) {
    found = std::ranges::any_of(objects, [&](const LoadedObject& object) {
      const DynamicSection section(object);
      const bool is_ours =
          object.addresses.contains(ours) || std::string_view(object.path).ends_with("/libblastoff_engine.so");
      return (!is_ours && section.needs_any(is_opencl)) ||
             starts_with_any(section.soname(),
                             {"libhsa-runtime", "libamdhip", "libze_loader", "libvulkan", "libGLX_", "libEGL_",
                              "libibverbs", "libfabric", "libucs", "libpsm"});
    });
  });
  return found;
}

// A GPU's device files are our own driver's, unless one of the runtimes above is there.
bool has_writing_descriptor() {
  std::error_code failure;
  int userfaultfds = 0;
  std::filesystem::directory_iterator entry("/proc/self/fd", failure);
  for (; !failure && entry != end(entry); entry.increment(failure)) {
    std::error_code ignored;
    const std::string target = std::filesystem::read_symlink(entry->path(), ignored);
    userfaultfds += target == "anon_inode:[userfaultfd]" ? 1 : 0;
    if (userfaultfds > 1 || starts_with_any(target, {"anon_inode:[io_uring", "anon_inode:[vfio", "anon_inode:kvm"}))
      return true;
    struct stat status{};
    const bool is_device = stat(entry->path().c_str(), &status) == 0 && S_ISCHR(status.st_mode);
    if (is_device && !starts_with_any(target, {"/dev/null", "/dev/zero", "/dev/tty", "/dev/pt", "/dev/console",
                                               "/dev/random", "/dev/urandom", "/dev/nvidia", "/dev/dri/"}))
      return true;
  }
  return static_cast<bool>(failure);
}

}  // namespace

void watch_for_opencl(const std::atomic<bool>* opened) { program_opened_opencl = opened; }

const char* unseen_writer() {
  const SpareMemory spare;
  if (has_pinned_pages()) return "the process has pinned pages, as for RDMA or io_uring";
  if (has_started_cuda()) return "the program uses CUDA";
  if (has_another_runtime() || (program_opened_opencl != nullptr && *program_opened_opencl))
    return "the program has a GPU runtime or a network fabric of its own";
  if (has_writing_descriptor()) return "the program has an io_uring, a userfaultfd or a device open";
  return nullptr;
}

}  // namespace blastoff
