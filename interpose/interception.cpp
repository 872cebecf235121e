#include "interpose/interception.h"

#include <cerrno>

#include "interpose/decode.h"
#include "interpose/engine_loader.h"

namespace blastoff {

Interception::Interception(Symbol symbol, BindingList& bindings, const void* caller, const void* const* arguments) {
  const int callers_errno = errno;
  const Binding& binding = bindings.find_or_add(symbol, caller);
  const DecodedCall decoded = decode(symbol, binding.wide_caller, arguments);
  const Call& call = decoded.call;

  request_ = {call, binding.name.data(), binding.cpu};
  if (!decoded.fits_32_bits && !binding.cpu.wide_integers) request_.cpu = binding.callers_own;
  if (request_.cpu.address == nullptr) {
    fail_unresolved(request_.symbol, "a size needs 64 bits, and no CPU BLAS with 64-bit integers was found");
  }

  const double work =
      gemm_work(static_cast<double>(call.m), static_cast<double>(call.n), static_cast<double>(call.k));
  if (std::abs(work) >= binding.engine_gate && !binding.cblas_wrapper.contains(caller)) engine_ = engine();
  if (engine_ != nullptr) verdict_ = engine_->offer(request_);
  if (!verdict_.done) forward_to_ = request_.cpu.address;
  errno = callers_errno;
}

void Interception::report_forwarded() const {
  if (engine_ == nullptr) return;
  const int callers_errno = errno;
  engine_->forwarded(request_, verdict_);
  errno = callers_errno;
}

}  // namespace blastoff
