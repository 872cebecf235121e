#include "prepare/backlog.h"

#include <cmath>

#include "host/cpu_share.h"
#include "host/exceptions.h"
#include "host/stopwatch.h"
#include "prepare/cpu_library.h"

namespace blastoff {
namespace {

constexpr double kLeastSeconds = 0.3;
constexpr double kLeastSecondsOfRoutine = 0.03;
// Preparing within calls takes a few seconds, which is a twentieth of this.
constexpr double kOverdueSeconds = 60;
constexpr double kShareOfProgramsTime = 0.03;
constexpr double kLongCallSeconds = 0.02;
constexpr double kSecondsBetweenLooks = 0.05;
constexpr int kMostRestarts = 3;

}  // namespace

void Backlog::add(const Need& need, double seconds, double call_seconds) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  Entry& own =
      entries_.try_emplace({need.routine, need.kernels, need.cpu.gemm.address, need.blas_threads}, Entry{need})
          .first->second;
  own.need = need;
  own.seconds += seconds;
  own.call_seconds = std::max(own.call_seconds, call_seconds);
  seconds_ += seconds;
  const double foreseen = seconds_ + (seconds == 0 ? call_seconds : 0);
  if (foreseen < kLeastSeconds) return;
  for (auto& [key, entry] : entries_) {
    if (std::max(entry.seconds, entry.call_seconds) >= kLeastSecondsOfRoutine) send_errands(entry);
  }
  if (has_no_helper_ && foreseen >= kOverdueSeconds) is_overdue_ = true;
}

void Backlog::send_errands(Entry& entry) {
  const Need& need = entry.need;
  const Routine& own = routine(need.routine);
  const RoutineId kernels = representative_of(routine(need.kernels));
  if (need.lacks_kernels && !std::exchange(entry.has_sent_compile, true) &&
      !is_compiling_[index_of(kernels)].exchange(true)) {
    // A BLAS's threads wait for each other, so in short steps the helper holds them all up whenever it runs.
    const bool has_long_steps =
        need.blas_threads == 1 || (!own.is_lapack() && entry.call_seconds > kLongCallSeconds);
    const int cpus = has_long_steps ? process_cpu_count() : 1;
    send({Errand::Kind::compile, kernels, std::min(0.5, kShareOfProgramsTime * cpus)});
  }
  if (need.lacks_timings && !std::exchange(entry.has_sent_measure, true)) {
    send({.kind = Errand::Kind::measure,
          .routine = representative_of(own),
          .blas = file_of(need.cpu.gemm),
          .lapack = own.is_lapack() ? file_of(need.cpu.routine) : "",
          .threads = need.blas_threads});
  }
}

void Backlog::send(const Errand& errand) {
  if (has_no_helper_) return;
  try {
    const ErrandQueue queue = ErrandQueue::of_process(settings_);
    helper_.send(queue, errand);
    sent_.emplace_back(queue, errand);
    next_look_at_ = std::min<double>(next_look_at_, steady_seconds() + kSecondsBetweenLooks);
  } catch (const std::runtime_error& error) {
    has_no_helper_ = true;
    if (errand.kind == Errand::Kind::compile)
      warn_(std::string("calls stay on the CPU for now, because no helper can compile their kernels: ") +
            error.what());
  }
}

const char* Backlog::status(const Routine& routine) const {
  if (has_no_helper_) return "too little work so far to repay compiling without the helper";
  return is_compiling_[index_of(representative_of(routine))]
             ? "the helper is compiling the kernels"
             : "too little work so far to have the kernels compiled";
}

std::optional<Backlog::News> Backlog::news() {
  if (std::isinf(next_look_at_) || steady_seconds() < next_look_at_) return {};
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || sent_.empty()) return {};
  const ErrandQueue queue = sent_.front().first;
  News news;
  std::erase_if(sent_, [&](const auto& sent) {
    const auto& [own_queue, errand] = sent;
    if (own_queue.has(errand)) return false;
    if (errand.kind == Errand::Kind::compile) news.compiled.push_back(errand.routine);
    return true;
  });
  // The helper writes a failure before it removes the errands.
  news.failure = queue.failure().load();
  if (news.failure) {
    news.compiled.clear();
    sent_.clear();
  }
  next_look_at_ = sent_.empty() ? std::numeric_limits<double>::infinity() : steady_seconds() + kSecondsBetweenLooks;
  // A helper may reach the end of its life before it has had enough of the CPUs.
  const auto is_compile = [](const auto& sent) { return sent.second.kind == Errand::Kind::compile; };
  if (std::ranges::any_of(sent_, is_compile) && restarts_ < kMostRestarts)
    attempt([&] { restarts_ += helper_.start_unless_running(sent_.front().first) ? 1 : 0; });
  return news;
}

}  // namespace blastoff
