#pragma once

#include "core/factorization.h"
#include "steps/device_blas.h"

namespace blastoff {

// Inverts a matrix on the device from its factors, and returns the buffer that has the result in A's layout: A's
// own or `spare`, which is as large. The inverse of an LU factorization still lacks its column swaps.
DeviceAddress invert(Resident& resident, Factors factors, const DeviceMatrix& a, DeviceAddress spare);

}  // namespace blastoff
