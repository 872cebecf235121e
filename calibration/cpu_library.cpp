#include "calibration/cpu_library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "cpu_fallback/finder.h"
#include "cpu_fallback/loaded_objects.h"

namespace blastoff {
namespace {

void* openblas_function(void* library, const char* name) {
  for (const Affixes affixes : kAllAffixes) {
    const Spelling spelling{Convention::cblas, affixes};
    const std::string spelt = fmt::format("{}openblas_{}{}", spelling.has_prefix() ? "scipy_" : "", name,
                                          spelling.has_suffix() ? "64_" : "");
    if (void* function = dlsym(library, spelt.c_str())) return function;
  }
  return nullptr;
}

void* thread_count_function(void* library) {
  void* function = openblas_function(library, "get_num_threads");
  for (const char* name :
       {"MKL_Get_Max_Threads", "bli_thread_get_num_threads", "flexiblas_get_num_threads", "omp_get_max_threads"}) {
    if (function == nullptr) function = dlsym(library, name);
  }
  return function;
}

const char* path_of(const void* address) {
  const auto object = loaded_object_containing(address);
  return object && object->position > 0 ? object->path : nullptr;
}

}  // namespace

CpuLibrary::CpuLibrary(const CpuFunction& gemm) : convention_(gemm.convention) {
  const char* path = path_of(gemm.address);
  handle_ = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  void* core_name = handle_ != nullptr ? openblas_function(handle_, "get_corename") : nullptr;
  if (handle_ != nullptr) thread_count_ = reinterpret_cast<int (*)()>(thread_count_function(handle_));
  // Debian's libblas.so.3 only wraps the real OpenBLAS.
  if (core_name != nullptr) path = path_of(core_name);
  dlerror();  // Our failed look-ups are not the host's errors.

  std::error_code ignored;
  path_ = std::filesystem::canonical(path != nullptr ? path : "/proc/self/exe", ignored);
  name_ = fmt::format("{}, {} bytes", std::filesystem::path(path_).filename().string(),
                      std::filesystem::file_size(path_, ignored));
  if (core_name != nullptr) name_ += fmt::format(", {} kernels", reinterpret_cast<const char* (*)()>(core_name)());
}

CpuLibrary CpuLibrary::open(const std::string& file) {
  const std::string name = file.empty() ? "libopenblas.so.0" : file;
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(fmt::format("cannot load the CPU BLAS: {}", dlerror()));
  for (const Convention convention : {Convention::fortran, Convention::cblas}) {
    const CpuFunction gemm = find_in_library(library, {RoutineId::dgemm, {convention, Affixes::none}}, true);
    if (gemm.address != nullptr) return CpuLibrary(gemm);
  }
  throw std::runtime_error(name + " is not a BLAS: it has no dgemm");
}

CpuFunction CpuLibrary::find(RoutineId routine) const {
  if (handle_ == nullptr) return {};
  const CpuFunction function = find_in_library(handle_, {routine, {convention_, Affixes::none}}, true);
  dlerror();
  return function;
}

}  // namespace blastoff
