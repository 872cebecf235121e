#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu_kernels/gemm/tuning.h"
#include "gpu_kernels/program.h"
#include "policy/settings.h"

namespace blastoff {

// How a variant packs its operands (see pack.cl). Sizes count reals, so a complex A has twice its rows and depth.
struct Packing {
  Index tile = 0;
  Index step = 0;
  Index real_bytes = 0;

  Index steps(Precision precision, Index depth) const {
    return divide_up(depth * reals_per_element(precision), step);
  }
  Index slivers_of_a(Precision precision, Index rows) const {
    return divide_up(rows * reals_per_element(precision), tile);
  }
  Index slivers_of_b(Index cols) const { return divide_up(cols, tile); }
  Index tiles(Precision precision, Index rows, Index cols) const {
    return slivers_of_a(precision, rows) * slivers_of_b(cols);
  }
  Index tile_bytes(Precision precision) const { return tile * tile * element_bytes(real_part(precision)); }
  Index step_bytes() const { return step * tile * real_bytes; }
  Index sliver_bytes(Precision precision, Index depth) const { return steps(precision, depth) * step_bytes(); }
  Index bytes_of_a(Precision precision, Index rows, Index depth) const {
    return slivers_of_a(precision, rows) * sliver_bytes(precision, depth);
  }
  Index bytes_of_b(Precision precision, Index depth, Index cols) const {
    return slivers_of_b(cols) * sliver_bytes(precision, depth);
  }
};

// One GEMM program, which serves both the real and the complex precision of its real type.
struct Variant {
  const char* name;
  std::vector<std::string_view> own_sources;
  std::string own_options;
  Precision real_type;
  Precision sum_type;
  Packing packing;
  Index threads;
  std::optional<Tuning> tuning{};  // Only the portable variant has a tuning.

  ProgramText program() const;
  std::string description() const;  // Part of the identity of a stored profile.
};

Variant portable_variant(Precision real_type, const Tuning& tuning);

// The variants that the device should be able to run, fastest first.
std::vector<Variant> variants_for(const DeviceInfo& device, Precision precision, const Settings& settings);

}  // namespace blastoff
