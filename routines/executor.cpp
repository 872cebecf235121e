#include "routines/executor.h"

#include "core/declined.h"
#include "routines/level3/verify/tolerance.h"

namespace blastoff {

// A device that is merely full has not failed: other programs may give the memory back.
Outcome Outcome::after(const std::exception& error) {
  if (is_out_of_memory(error)) return declined("the device is out of memory");
  return {Stop::device_failed, "the device failed", describe(error)};
}

Outcome Executor::run(Job& job, const ForEachInput<Keeping>& keeping) noexcept {
  KeptOperands& kept = conditions_.device.kept;
  try {
    try {
      kept.evict_idle();
      hold_inputs(job.demand(), keeping);
      while (outcome_.is_complete() && job.advance(*this)) {
      }
    } catch (const Declined& declined) {
      stop_with(Outcome::declined(declined.reason));
    } catch (const cl::Error& error) {  // While kernels were being built.
      stop_with(Outcome::after(error));
    }
  } catch (...) {  // Planning and describing an error allocate.
    stop_with(Outcome::declined(kNoHostMemory));
  }
  kept.let_go();
  return std::move(outcome_);
}

// Without memory for a copy, the call goes on as if none were wanted.
void Executor::hold_inputs(const Demand& demand, const ForEachInput<Keeping>& keeping) {
  Device& device = conditions_.device;
  try {
    for (std::size_t i = 0; i < keeping.size(); ++i) {
      if (keeping[i] == Keeping::no) continue;
      device.uploader.begin();
      const auto [inspection, reused_bytes, was_hashed] = device.kept.hold(demand.inputs[i], keeping[i]);
      outcome_.inspections[i] = inspection;
      outcome_.inspections[i].was_missing = reused_bytes == 0;
      outcome_.use.bytes_reused += reused_bytes;
      outcome_.use.was_hashed |= was_hashed;
    }
  } catch (...) {
    const std::exception_ptr earliest = cancel();
    has_evicted_ = true;
    outcome_.inspections.fill({.was_missing = true});
    judge(earliest ? earliest : std::current_exception(), {});
  }
}

// A copy on a device that has failed cannot be trusted.
std::exception_ptr Executor::cancel() noexcept {
  std::exception_ptr earliest = conditions_.device.cancel();
  has_evicted_ = conditions_.device.kept.clear();
  outcome_.use.bytes_reused = 0;
  return earliest;
}

bool Executor::stream(Pipeline& pipeline, const KernelsUsed& used) {
  Device& device = conditions_.device;
  const Index chunks_before = device.downloader.chunks_written();
  try {
    device.uploader.begin();
    pipeline.start();
    device.uploader.send_all();
    device.downloader.finish();
    outcome_.returned = pipeline.conclude();
  } catch (...) {
    const std::exception_ptr earliest = cancel();
    outcome_.wrote_output |= pipeline.settle(device.downloader.chunks_written() - chunks_before);
    judge(earliest ? earliest : std::current_exception(), used);
    return false;
  }
  outcome_.wrote_output = true;
  outcome_.use.memory_bytes =
      std::max(outcome_.use.memory_bytes, device.allocator.planned_bytes() + device.allocator.held_bytes());
  return true;
}

void Executor::judge(const std::exception_ptr& failure, const KernelsUsed& used) {
  try {
    std::rethrow_exception(failure);
  } catch (const WrongResult&) {
    kernels_.retire(used);
    stop_with({Stop::wrong_result, "the result failed verification"});
  } catch (const Declined& declined) {
    stop_with(Outcome::declined(declined.reason));
  } catch (const std::bad_alloc&) {
    stop_with(Outcome::declined(kNoHostMemory));
  } catch (const std::exception& error) {
    if (!may_be_out_of_memory(error)) return stop_with(Outcome::after(error));
    if (has_evicted_) return;  // The same plan may fit now.
    // Only for this call: the memory may be back for the next, and with it the usual tiles and rounding.
    conditions_.limits.total_bytes = conditions_.device.allocator.planned_bytes() / 2;
    memory_error_ = dynamic_cast<const cl::Error&>(error);
  }
}

void Executor::stop_for_room(Stop stop, const char* reason) {
  stop_with(memory_error_ ? Outcome::after(*memory_error_) : Outcome{stop, reason});
}

void Executor::stop_with(Outcome cause) noexcept {
  outcome_.stop = cause.stop;
  outcome_.reason = cause.reason;
  outcome_.error = std::move(cause.error);
}

}  // namespace blastoff
