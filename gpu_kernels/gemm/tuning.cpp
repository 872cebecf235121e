#include "gpu_kernels/gemm/tuning.h"

#include <fmt/format.h>

#include "host/cache.h"

namespace blastoff {
namespace {

CacheFile file_of(const DeviceInfo& device, Precision real_type, const std::string& cache_dir) {
  return {cache_dir, is_double(real_type) ? "tuning-double" : "tuning-single", device.name, "txt"};
}

bool is_possible(const Tuning& tuning, const DeviceInfo& device, Index real_bytes) {
  constexpr Index kVectorBytes = 16;
  constexpr Index kMostSumBytes = 512;  // More would not fit in any GPU's registers.
  if (std::max(tuning.rows, tuning.cols) > tuning.tile || tuning.rows < tuning.cols) return false;
  const Index step_bytes = tuning.tile * tuning.step * real_bytes;
  const Index loads = step_bytes / kVectorBytes / tuning.threads();
  return tuning.threads() <= device.max_work_group && loads >= 1 && loads <= 32 &&
         tuning.rows * tuning.cols * real_bytes <= kMostSumBytes &&
         2 * tuning.stages * step_bytes <= device.local_memory_bytes;
}

}  // namespace

std::string Tuning::text() const {
  return fmt::format("tile {}, step {}, {}x{} sums, {} stage{}", tile, step, rows, cols, stages,
                     stages > 1 ? "s" : "");
}

// Tiles and steps must divide the diagonal blocks of triangles.
std::vector<Tuning> possible_tunings(const DeviceInfo& device, Precision real_type) {
  std::vector<Tuning> tunings;
  for (const Index tile : {128, 64, 32, 16, 8}) {
    for (const Index step : {4, 8, 16, 32}) {
      for (const Index rows : {4, 8, 16}) {
        for (const Index cols : {4, 8}) {
          for (const Index stages : {1, 2}) tunings.push_back({tile, step, rows, cols, stages});
        }
      }
    }
  }
  std::erase_if(tunings,
                [&](const Tuning& tuning) { return !is_possible(tuning, device, element_bytes(real_type)); });
  return tunings;
}

// The file is matched against the possible tunings and never parsed, so a damaged file cannot give a bad kernel.
std::optional<Tuning> load_tuning(const DeviceInfo& device, Precision real_type, const std::string& cache_dir) {
  const auto saved = file_of(device, real_type, cache_dir).load();
  if (!saved) return {};
  for (const Tuning& tuning : possible_tunings(device, real_type)) {
    if (*saved == tuning.text() + '\n') return tuning;
  }
  return {};
}

bool save_tuning(const DeviceInfo& device, Precision real_type, const Tuning& tuning,
                 const std::string& cache_dir) {
  return file_of(device, real_type, cache_dir).store(tuning.text() + '\n');
}

}  // namespace blastoff
