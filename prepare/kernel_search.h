#pragma once

#include "gpu_kernels/gemm/variants.h"

namespace blastoff {

struct Candidate {
  Tuning tuning;
  double flops = 0;
  std::string fault{};  // Why it cannot be used, if it cannot.
};

struct SearchResult {
  Candidate start;  // What the device uses now.
  Candidate best;
  std::size_t tried = 0;
  std::size_t possible = 0;
};

// Looks for the fastest parameters of the portable kernel that pass the known-answer check. It begins nothing new
// after `seconds`. `report` hears of each candidate.
SearchResult search_tunings(Device& device, Precision real_type, const Settings& settings, double seconds,
                            const std::function<void(const Candidate&)>& report);

}  // namespace blastoff
