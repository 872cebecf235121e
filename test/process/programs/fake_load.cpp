// Preloaded so that the machine's load, which other tests add to, is what a test needs. The file that PROC_STAT
// names stands in for /proc/stat. Without that file the machine seems quiet, and with one that never changes, busy.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

const char* path_to_open(const char* path) {
  const char* stand_in = std::getenv("PROC_STAT");
  if (std::strcmp(path, "/proc/stat") == 0 || std::strstr(path, "/cpu.stat") || std::strstr(path, "/cpuacct.usage"))
    return stand_in != nullptr ? stand_in : "";
  return std::strcmp(path, "/proc/loadavg") == 0 ? "" : path;
}

}  // namespace

extern "C" void* fopen64(const char* path, const char* mode) {
  static const auto real = reinterpret_cast<decltype(&fopen64)>(dlsym(RTLD_NEXT, "fopen64"));
  return real(path_to_open(path), mode);
}

// Builds of libstdc++ differ in which of the two names they call.
extern "C" void* fopen(const char* path, const char* mode) { return fopen64(path, mode); }

// On a busy machine, a process gets none of the time for itself.
int clock_getcpuclockid(pid_t pid, clockid_t* clock_id) noexcept {
  static const auto real = reinterpret_cast<decltype(&clock_getcpuclockid)>(dlsym(RTLD_NEXT, __func__));
  const char* stand_in = std::getenv("PROC_STAT");
  if (pid != 0 || stand_in == nullptr || access(stand_in, F_OK) != 0) return real(pid, clock_id);
  *clock_id = CLOCK_MONOTONIC_COARSE + 1000;  // There is no such clock, so it reads as zero.
  return 0;
}
