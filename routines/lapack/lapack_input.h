#pragma once

#include "core/factorization.h"
#include "core/spectrum.h"
#include "host/magnitudes.h"

namespace blastoff {

inline constexpr const char* kNotFinite = "the input has NaN or infinity";

// Why the values in a task's input are better left to the CPU's LAPACK. Null if they are not.
const char* objection_to_input(const Factorization& task, CopyPool& pool);
// `disorder` is that of the order in which A would be reduced.
bool is_too_badly_scaled(const Spectrum& task, const LineSizes& sizes, double disorder);

}  // namespace blastoff
