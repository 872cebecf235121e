// The portable kernel's parameters, and the values that `blastoff tune` saved for a device.
#pragma once

#include <optional>

#include "device/discovery.h"

namespace blastoff {

// tiles.cl and portable.cl explain the parameters.
struct Tuning {
  Index tile;
  Index step;
  Index rows;
  Index cols;
  Index stages;

  bool operator==(const Tuning&) const = default;
  Index threads() const { return tile / rows * (tile / cols); }
  std::string text() const;
};

// Every tuning that the kernel and the device allow.
std::vector<Tuning> possible_tunings(const DeviceInfo& device, Precision real_type);

std::optional<Tuning> load_tuning(const DeviceInfo& device, Precision real_type, const std::string& cache_dir);
bool save_tuning(const DeviceInfo& device, Precision real_type, const Tuning& tuning, const std::string& cache_dir);

}  // namespace blastoff
