#include "prepare/cpu_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <pthread.h>

#include <filesystem>

#include "core/text.h"
#include "cpu_fallback/finder.h"
#include "host/fork_gate.h"
#include "host/hidden_function.h"
#include "host/loader/loaded_objects.h"
#include "host/parking_lot.h"
#include "host/spare_memory.h"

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

// NumPy's wheel has this function, but from version 2.6 does not export it.
void* openblas_thread_runner(void* library, const void* inside) {
  constexpr const char* kName = "gotoblas_pthread";
  void* exported = dlsym(library, kName);
  return exported != nullptr ? exported : find_hidden_function(inside, kName);
}

using ThreadCount = std::function<int()>;

ThreadCount as_count(void* function) { return reinterpret_cast<int (*)()>(function); }

// BLIS has a total, and a number for each of its loops that overrides it. `setting` finds one by its name.
ThreadCount blis_thread_count(const std::function<ThreadCount(const std::string&)>& setting) {
  return [total = setting("NUM_THREADS"), loops = std::array{setting("JC_NT"), setting("PC_NT"), setting("IC_NT"),
                                                             setting("JR_NT"), setting("IR_NT")}] {
    int ways = 1;
    for (const ThreadCount& loop : loops) ways *= loop ? std::max(1, loop()) : 1;
    return ways > 1 ? ways : total();
  };
}

ThreadCount blis_variable(const std::string& name) {
  const char* text = secure_getenv(("BLIS_" + name).c_str());
  if (text == nullptr && name == "NUM_THREADS") text = secure_getenv("OMP_NUM_THREADS");
  return [count = text != nullptr ? parse_number<int>(text).value_or(1) : 1] { return count; };
}

// Empty if the library does not say.
ThreadCount thread_count_of(void* library, const std::filesystem::path& file) {
  if (void* function = openblas_function(library, "get_num_threads")) return as_count(function);
  if (void* function = dlsym(library, "lbt_get_num_threads")) return as_count(function);
  if (void* function = dlsym(library, "MKL_Domain_Get_Max_Threads")) {
    constexpr int kBlasDomain = 1;
    return [function] { return reinterpret_cast<int (*)(int)>(function)(kBlasDomain); };
  }
  if (dlsym(library, "bli_thread_get_num_threads") != nullptr) {
    return blis_thread_count([library](const std::string& name) {
      return as_count(dlsym(library, ("bli_thread_get_" + lower_case(name)).c_str()));
    });
  }
  // Debian's libblas.so.3 of BLIS hides those functions, so only variables can set its threads.
  const std::string folder = file.parent_path().filename();
  if (folder.starts_with("blis")) return folder.ends_with("serial") ? nullptr : blis_thread_count(blis_variable);
  void* function = dlsym(library, "flexiblas_get_num_threads");
  return as_count(function != nullptr ? function : dlsym(library, "omp_get_max_threads"));
}

// MKL's single dynamic library loads its runtime globally, at its first call.
void* openmp_function(void* library, const char* name) {
  void* function = dlsym(library, name);
  return function == nullptr && dlsym(library, "MKL_Domain_Get_Max_Threads") != nullptr ? dlsym(RTLD_DEFAULT, name)
                                                                                        : function;
}

const char* path_of(const void* address) {
  const auto object = loaded_object_containing(address);
  return object && object->position > 0 ? object->path : nullptr;
}

// OpenBLAS's fork handler hangs if its threads are parked. The handler that is registered last runs first, so this
// gate is registered anew for each library.
constinit ForkGate parking_gate;

void keep_forks_from_parking() {
  pthread_atfork([] { parking_gate.before_fork(); }, [] { parking_gate.in_parent(); },
                 [] { parking_gate.in_child(); });
}

}  // namespace

std::string file_of(const CpuFunction& function) {
  const SpareMemory spare;
  const char* path = path_of(function.address);
  std::error_code ignored;
  return path != nullptr ? std::filesystem::absolute(path, ignored) : "";
}

CpuLibrary::CpuLibrary(const CpuFunction& gemm) : convention_(gemm.convention) {
  const SpareMemory spare;
  const char* path = path_of(gemm.address);
  handle_ = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  void* core_name = handle_ != nullptr ? openblas_function(handle_, "get_corename") : nullptr;
  // Debian's libblas.so.3 only wraps the real OpenBLAS.
  if (core_name != nullptr) path = path_of(core_name);

  std::error_code ignored;
  path_ = std::filesystem::canonical(path != nullptr ? path : "/proc/self/exe", ignored);
  name_ = fmt::format("{}, {} bytes", std::filesystem::path(path_).filename().string(),
                      std::filesystem::file_size(path_, ignored));
  if (core_name != nullptr) name_ += fmt::format(", {} kernels", reinterpret_cast<const char* (*)()>(core_name)());
  if (handle_ != nullptr) thread_count_ = thread_count_of(handle_, path_);
  if (core_name != nullptr)
    run_on_threads_ = reinterpret_cast<decltype(run_on_threads_)>(openblas_thread_runner(handle_, core_name));
  if (run_on_threads_ != nullptr) keep_forks_from_parking();
  if (run_on_threads_ == nullptr && handle_ != nullptr)
    run_on_openmp_team_ =
        reinterpret_cast<decltype(run_on_openmp_team_)>(openmp_function(handle_, "GOMP_parallel"));
  dlerror();  // Our failed look-ups are not the host's errors.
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

void CpuLibrary::park_threads_during(const std::function<void()>& task) const {
  if (threads() == 1) return;
  ParkingLot lot(task);
  if (uses_openmp()) return run_on_openmp_team_(ParkingLot::take_part, &lot, 0, 0);
  if (run_on_threads_ == nullptr) return;
  const ForkGate::Passage passage(parking_gate);
  run_on_threads_(threads(), ParkingLot::take_part, &lot, 0);
}

CpuFunction CpuLibrary::find(RoutineId routine) const {
  if (handle_ == nullptr) return {};
  const Convention convention = blastoff::routine(routine).is_lapack() ? Convention::fortran : convention_;
  const Symbol symbol{routine, {convention, Affixes::none}};
  CpuFunction function = find_in_library(handle_, symbol, true);
  if (function.address == nullptr) function = find_in_library(handle_, symbol, false);
  dlerror();
  return function;
}

}  // namespace blastoff
