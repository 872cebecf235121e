#include "interpose/interception.h"

#include <cerrno>

#include "interpose/decode.h"
#include "interpose/engine_loader.h"
#include "routines/built_in.h"

namespace blastoff {
namespace {

constinit std::atomic<bool> engine_is_done{false};

// This model needs nothing from the dynamic linker's library.
[[gnu::tls_model("initial-exec")]] constinit thread_local double work_of_thread = 0;

const CpuTarget& target_for(const Binding& binding, const Call& call) {
  const auto is_narrow = [](const CpuFunction& function) {
    return function.address != nullptr && !function.wide_integers;
  };
  const bool narrows = binding.wide_caller && (is_narrow(binding.target.routine) || is_narrow(binding.target.gemm));
  if (!narrows || fits_32_bits(call)) return binding.target;
  const CpuTarget& own = binding.callers_own;
  if (own.routine.address == nullptr && (own.gemm.address == nullptr || !call.routine().is_built_in())) {
    fail_unresolved(binding.name.data(), "a size needs 64 bits, and no CPU BLAS with 64-bit integers was found");
  }
  return own;
}

}  // namespace

Interception::Interception(Symbol symbol, BindingList& bindings, const void* caller, const void* const* arguments) {
  const int callers_errno = errno;
  const Binding& binding = bindings.find_or_add(symbol, caller);
  request_.call = decode(symbol, binding.wide_caller, arguments);
  request_.symbol = binding.name.data();
  const CpuTarget& target = target_for(binding, request_.call);
  request_.cpu = target;

  const bool is_reentry = binding.cblas_wrappers[0].contains(caller) || binding.cblas_wrappers[1].contains(caller);
  const double work = is_reentry || binding.engine_gate.offered == kClosedGate.offered || engine_is_done
                          ? -1
                          : request_.call.work_bound();
  if (work >= binding.engine_gate.offered) {
    if (work >= binding.engine_gate.counted) work_of_thread += work;
    request_.is_early = work_of_thread < kEarlyWork;
    if (binding.is_configured || !request_.is_early) engine_ = engine();
  }
  if (engine_ != nullptr) reply_ = engine_->offer(request_);
  if (reply_.wants_no_more_calls) engine_is_done = true;
  if (!reply_.done) forward_to_ = target.routine.address;
  if (!reply_.done && forward_to_ == nullptr) {
    if (const auto bad = run_built_in(request_.call, target.gemm, reply_.returned)) {
      warn("%s did nothing, because its argument %s is invalid", request_.symbol, bad->name.data());
    }
    report_forwarded();
  }
  errno = callers_errno;
}

void Interception::report_forwarded() const {
  if (!reply_.wants_report) return;
  const int callers_errno = errno;
  engine_->forwarded(request_, reply_);
  errno = callers_errno;
}

}  // namespace blastoff
