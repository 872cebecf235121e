#include "dispatcher/feedback.h"

namespace blastoff {

bool Feedback::has_device_to_itself(const CallerState& caller) const {
  const Crowd& crowd = caller.member.crowd;
  return crowd.processes == 1 && crowd.rivals() == 1 && !settings_.placement.shares_host() && !settings_.shared_by;
}

void Feedback::after_cpu(const Request& request, const Note& note, CallerState& caller) {
  const auto [wall_seconds, true_seconds] = caller.call_watch.end_on_cpu(note.blas_threads);
  const Call& call = request.call;
  if (call.routine().is_lapack() && call.integers(parameter::info)[0] != 0) return;  // It may have stopped early.
  if (true_seconds) learner_.note(Route::cpu, request, note.blas_threads, note.forecast, *true_seconds);
  // Until the device has been timed, a forecast may be twice too slow. Level 2 must promise a clear gain.
  const double most_gpu_seconds = call.routine().can_repay_copies() ? 2 * wall_seconds : wall_seconds / 2;
  if ((note.lacks_kernels || note.lacks_timings) && note.hoped_gpu_seconds < most_gpu_seconds)
    backlog_.add(note.need(request), wall_seconds * note.timing_weight, wall_seconds);
}

void Feedback::after_device(const Request& request, const Note& note, const Outcome& outcome, CallerState& caller) {
  const std::optional<double> seconds = caller.call_watch.end_on_device().true_seconds;
  if (!outcome.is_complete()) return;
  if (note.lacks_timings)
    backlog_.add(note.need(request), note.forecast.cpu_seconds * note.timing_weight, note.forecast.cpu_seconds);
  if (note.keeps_an_input || outcome.use.bytes_reused > 0) return;  // The profile's timings include the uploads.
  if (!seconds || settings_.shares_calls() || !has_device_to_itself(caller) ||
      presence_.is_device_in_use_elsewhere())
    return;
  learner_.note(Route::gpu, request, note.blas_threads, note.forecast, *seconds - outcome.start_up_seconds);
}

void Feedback::after_start_up(const Request& request, double seconds, const CallerState& caller) {
  const Models models = models_.find(request.cpu.gemm);
  if (has_device_to_itself(caller) && models.device != nullptr)
    learner_.note_start_up(models.start_up_seconds(), seconds);
}

}  // namespace blastoff
