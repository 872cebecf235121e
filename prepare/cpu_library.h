#pragma once

#include <functional>
#include <string>

#include "core/engine_api.h"

namespace blastoff {

// The file that holds a function. Empty for the executable, which no other process can load.
std::string file_of(const CpuFunction& function);

// A CPU BLAS, as something to measure.
class CpuLibrary {
 public:
  // The library that holds this GEMM.
  explicit CpuLibrary(const CpuFunction& gemm);
  // Throws, with a message for the user. With no file, it is the system's OpenBLAS.
  static CpuLibrary open(const std::string& file);

  const std::string& path() const { return path_; }
  // The same for two copies of one build, and different for two builds.
  const std::string& name() const { return name_; }
  // The threads that a call from this thread would use now, or 1 if the library does not say.
  int threads() const { return thread_count_ ? std::max(1, thread_count_()) : 1; }
  // Null if the library lacks it.
  CpuFunction find(RoutineId routine) const;
  // The library's other threads sleep while this thread does `task`, which must neither throw nor call the library.
  // Other callers of OpenBLAS wait too. Only OpenBLAS's own threads and OpenMP's can be parked: with any other
  // library, `task` is not called.
  void park_threads_during(const std::function<void()>& task) const;
  // OpenMP's threads also spin after the program's own parallel loops, which we do not see.
  bool uses_openmp() const { return run_on_openmp_team_ != nullptr; }

 private:
  void* handle_ = nullptr;
  Convention convention_;
  std::function<int()> thread_count_;
  // OpenBLAS's gotoblas_pthread, which runs a function on that many of its threads, the caller's first.
  int (*run_on_threads_)(int threads, void (*function)(void*), void* argument, int stride) = nullptr;
  // GOMP_parallel, which Intel's and LLVM's runtimes have too. Zero threads is the usual team.
  void (*run_on_openmp_team_)(void (*function)(void*), void* argument, unsigned threads, unsigned flags) = nullptr;
  std::string path_;
  std::string name_;
};

}  // namespace blastoff
