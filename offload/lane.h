#pragma once

#include <atomic>
#include <limits>

#include "host/stopwatch.h"
#include "offload/device_team.h"

namespace blastoff {

// Whether a lane has a routine's kernels.
enum class Readiness : std::uint8_t { unasked, loading, ready, not_compiled };

// A thread that takes one call at a time through the device, with queues, staging memory and kernels of its own.
struct Lane {
  explicit Lane(std::function<bool()> on_idle) : thread("blastoff-feed", std::move(on_idle)) {}

  std::atomic<Readiness>& readiness_for(const Routine& routine) {
    return readiness[index_of(representative_of(routine))];
  }

  // Whether the driver has taken so long over building kernels that nothing should wait for this lane.
  bool is_hung() const { return steady_seconds() > build_deadline; }

  static constexpr double kNotBuilding = std::numeric_limits<double>::infinity();

  std::atomic<double> build_deadline{kNotBuilding};
  std::array<std::atomic<Readiness>, kRoutines.size()> readiness{};
  std::atomic<int> callers{0};
  // Only the lane's thread uses these two.
  std::optional<DeviceTeam> team;
  double ready_at = 0;  // When the last step of start-up ended.
  SerialThread thread;
};

}  // namespace blastoff
