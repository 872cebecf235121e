#pragma once

#include <functional>
#include <string>

#include "core/engine_api.h"

namespace blastoff {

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
  // That a call from this thread would use now. One if the library does not say.
  int threads() const { return thread_count_ ? std::max(1, thread_count_()) : 1; }
  // Null if the library lacks it.
  CpuFunction find(RoutineId routine) const;

 private:
  void* handle_ = nullptr;
  Convention convention_;
  std::function<int()> thread_count_;
  std::string path_;
  std::string name_;
};

}  // namespace blastoff
