#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "host/cache.h"
#include "policy/decision.h"
#include "prepare/cpu_library.h"

namespace blastoff {

// The cost models of this process: from the profile that the user named, from the cache, or from calibrating. Safe
// for threads and across fork. There is one store per process, and it is never destroyed.
class ModelStore {
 public:
  // A profile that cannot be read is added to the settings' problems.
  ModelStore(Settings& settings, const std::string& own_folder);

  // For the library that holds this GEMM, which may be null, with the threads that it has now.
  Models find(const CpuFunction& gemm);
  Models find(const CpuLibrary& library);
  const CpuLibrary& library_of(const CpuFunction& gemm);

  // Takes the parts that the profile has.
  void adopt(const CpuLibrary& library, int threads, const Profile& profile);
  // Reads the files again. Returns those that have changed.
  std::vector<std::string> reload();
  // Drops a cached model that was made with another device, driver or kernel.
  void drop_device_unless(const std::string& identity);

 private:
  using CpuKey = std::pair<const CpuLibrary*, int>;
  // A file as it was last read.
  struct Source {
    std::string path;
    std::string hash;
    std::optional<CpuKey> cpu;  // Empty for the device's part.
  };

  void read_named_profile(Settings& settings, const std::string& own_folder);
  // Returns whether the file has a part that is new.
  bool load(const CacheFile& file, const std::optional<CpuKey>& cpu);

  const Settings& settings_;
  Models named_;
  std::atomic<const DeviceModel*> device_{nullptr};

  // Held only to look up and insert: never while the dynamic linker or a file is used.
  std::mutex mutex_;
  bool device_was_sought_ = false;
  std::map<void*, const CpuLibrary*> by_gemm_;
  std::map<std::string, CpuLibrary> libraries_;
  std::map<CpuKey, const CpuModel*> cpu_;
  std::vector<Source> sources_;
  // Another thread may still be using a model that was replaced.
  std::list<CpuModel> cpus_;
  std::list<DeviceModel> devices_;
};

}  // namespace blastoff
