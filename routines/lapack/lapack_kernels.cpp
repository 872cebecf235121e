#include "routines/lapack/lapack_kernels.h"

#include "core/factorization.h"

namespace blastoff {

std::optional<LapackKernels> LapackKernels::find(KernelLibrary& library, Operation operation, Precision precision) {
  LapackKernels kernels;
  const auto has = [&]<class Kernels>(Kernels*& found) {
    return (found = library.get<Kernels>(precision)) != nullptr;
  };
  kernels.gemm = library.gemm(precision);
  if (kernels.gemm == nullptr || !has(kernels.triangles)) return {};
  if (is_spectral(operation))
    return has(kernels.qr) && has(kernels.reduction) ? std::optional(kernels) : std::nullopt;
  const Method method = method_of(operation);
  if (method.factors == Factors::lu && method.use != Use::invert && !has(kernels.lu)) return {};
  if (method.factors == Factors::cholesky && method.factorizes && !has(kernels.cholesky)) return {};
  if (method.factors == Factors::qr && !has(kernels.qr)) return {};
  return kernels;
}

}  // namespace blastoff
