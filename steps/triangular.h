#pragma once

#include "steps/device_blas.h"

namespace blastoff {

// X = inverse(T), with zeros in its other triangle. X is general, and has the layout of T.
void trtri(DeviceBlas& blas, const DeviceMatrix& triangle, const DeviceMatrix& x);

// The lower triangle of C = L^H Y. L is a general matrix with zeros above its diagonal, and Y is L by default.
void lauum(DeviceBlas& blas, const DeviceMatrix& l, const DeviceMatrix& y, const DeviceMatrix& c);
inline void lauum(DeviceBlas& blas, const DeviceMatrix& l, const DeviceMatrix& c) { lauum(blas, l, l, c); }

}  // namespace blastoff
