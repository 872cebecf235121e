// Each of these throws unless the kernels get a small problem right.
#pragma once

#include "gpu_kernels/gemm/gemm_kernels.h"
#include "gpu_kernels/panel/panel_kernels.h"
#include "gpu_kernels/panel/reduction_kernels.h"
#include "gpu_kernels/triangular/triangle_kernel.h"

namespace blastoff {

void check_known_answer(const Device& device, GemmKernels& kernels);
void check_known_answer(const Device& device, TriangleKernel& kernel, Precision precision);
void check_known_answer(const Device& device, LuKernels& kernels, Precision precision, Index rows);
void check_known_answer(const Device& device, CholeskyKernel& kernel, Precision precision);
void check_known_answer(const Device& device, QrKernels& kernels, Precision precision);
void check_known_answer(const Device& device, ReductionKernels& kernels, Precision precision);

}  // namespace blastoff
