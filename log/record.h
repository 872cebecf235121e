// The record of a call, as the dispatcher fills it and as a reader gets it back. Its views must outlive it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/precision.h"

namespace blastoff {

inline constexpr Index kNoRank = -1;
// A text log has no other sign of `would_offload` than this reason.
inline constexpr const char* kWouldOffload = "dry run: it would be offloaded";

// Ranks on different hosts may have the same pid.
struct ProcessId {
  Index pid = 0;
  Index rank = kNoRank;

  bool operator==(const ProcessId&) const = default;
  bool operator<(const ProcessId& other) const { return std::pair(pid, rank) < std::pair(other.pid, other.rank); }
};

// The process that wrote a record.
struct Writer {
  ProcessId process{};
  std::string_view host{};  // Logged only for a rank.
};

// A call's sizes, as the caller passed them. The list never allocates, and ignores sizes beyond its capacity.
class SizeList {
 public:
  struct Size {
    std::string_view name;
    Index value;
  };

  void add(std::string_view name, Index value) {
    if (count_ < sizes_.size()) sizes_[count_++] = {name, value};
  }
  const Size* begin() const { return sizes_.data(); }
  const Size* end() const { return sizes_.data() + count_; }

 private:
  std::array<Size, 8> sizes_{};
  std::size_t count_ = 0;
};

// A worker's part of a call that was split.
struct PartUse {
  std::string_view worker;  // A device's name, or "CPU".
  std::string position;
  double share;
};

// What the devices did for a call. The names are the first device's, and the bytes are totals.
struct DeviceUse {
  std::string_view device;
  std::string_view kernel;
  Index bytes_up = 0;
  Index bytes_down = 0;
  Index memory_bytes = 0;
  std::string position{};  // Tells apart devices of the same name.
  std::vector<PartUse> parts{};
  Index bytes_reused = 0;   // Of inputs that were on the device already.
  bool was_hashed = false;  // Whether checking them took a hash.
};

struct CallRecord {
  std::string_view routine{};
  std::string_view symbol{};
  SizeList sizes{};
  std::optional<double> work{};  // Multiply-adds. A text log leaves it out.
  bool offloaded = false;
  std::string_view reason{};
  double seconds = 0;
  double start_up_seconds = 0;  // The part of `seconds` spent opening the device, compiling or calibrating.
  double predicted_cpu_seconds = 0;
  double predicted_gpu_seconds = 0;
  bool is_profile_measured = false;
  bool would_offload = false;             // Only in a dry run.
  double predicted_start_up_seconds = 0;  // With `would_offload`. It is logged only as part of the saving.
  DeviceUse use{};

  // Log::record fills in the rest.
  Writer writer{};
  bool dry_run = false;
  double saved_seconds = 0;

  // The saving is against leaving the call to the CPU BLAS alone.
  double estimate_saving() const {
    if (offloaded) return predicted_cpu_seconds - seconds;
    const double gain = would_offload ? predicted_cpu_seconds - predicted_gpu_seconds : 0;
    return gain - predicted_start_up_seconds - start_up_seconds;
  }
};

}  // namespace blastoff
