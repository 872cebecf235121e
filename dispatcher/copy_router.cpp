#include "dispatcher/copy_router.h"

#include "host/affinity.h"
#include "host/caller_thread.h"
#include "host/cpu_share.h"
#include "host/exceptions.h"
#include "host/fresh_pages.h"

namespace blastoff {
namespace {

// After a longer gap the workers are about to sleep, so the copy begins a new series.
constexpr Nanoseconds kLongestGap = 15us;
// Threads that copy at once are using the CPUs already. Each time that two meet, all are forwarded for this long.
constexpr Nanoseconds kCrowdedTime = 50ms;
// A shorter part takes less time than handing it over.
constexpr Index kLeastPartElements = 256;

}  // namespace

bool CopyRouter::copy(const CopyRequest& request) {
  const Nanoseconds now = steady_time();
  if (now >= crowded_until_.load(std::memory_order_relaxed)) {
    if (!is_busy_.exchange(true, std::memory_order_acquire)) {
      const bool wants_more = copy_alone(request, now);
      is_busy_.store(false, std::memory_order_release);
      return wants_more;
    }
    crowded_until_ = now + kCrowdedTime;
  }
  request.forward();
  return true;
}

bool CopyRouter::copy_alone(const CopyRequest& request, Nanoseconds now) {
  const StridedCopy& copy = request.copy;
  const bool continues_series = copy.has_shape_of(last_copy_) && now - last_end_ < kLongestGap;
  if (!continues_series) {
    account_.begin_series();
    last_copy_ = copy;
    threads_ = 0;
  }
  const bool wants_team =
      continues_series ? account_.chooses_team() : account_.can_afford_a_try() && has_fresh_output(copy, now);
  if (wants_team && threads_ == 0) {
    threads_ = threads_for(request);
    last_end_ = steady_time();
  }
  const bool uses_team = wants_team && threads_ > 1;
  uses_team ? team_->run(copy, threads_) : request.forward();

  // The time includes the gap before the copy, where the caller pays for reading what other CPUs wrote.
  const Nanoseconds end = steady_time();
  if (continues_series) uses_team ? account_.note_team(end - last_end_) : account_.note_forwarded(end - last_end_);
  last_end_ = end;
  return threads_ != 1;
}

// The first row that is written to a new column-major matrix faults in a page for each element, or every huge page
// of the matrix. That one copy may take as long as all the rest, and the kernel clears pages in parallel.
bool CopyRouter::has_fresh_output(const StridedCopy& copy, Nanoseconds now) {
  constexpr Index kLeastSpanBytes = Index{16} << 20;
  constexpr Nanoseconds kLookInterval = 200us;  // Looking takes a system call.
  std::byte* last = copy.part(copy.n - 1, copy.n).y;
  if (last - copy.y < kLeastSpanBytes || now < next_look_at_pages_) return false;
  next_look_at_pages_ = now + kLookInterval;
  return !has_page(copy.part(copy.n / 2, copy.n).y) && !has_page(last);
}

int CopyRouter::threads_for(const CopyRequest& request) {
  const CallerGuard guard;
  int threads = 1;
  attempt([&] { threads = allowed_threads(request); });
  return static_cast<int>(std::min<Index>(threads, request.copy.n / kLeastPartElements));
}

// The CPU BLAS's thread count is the user's word on how many threads a call may use, however it was given.
int CopyRouter::allowed_threads(const CopyRequest& request) {
  const RoutineId routine = routine_for(Operation::copy, request.copy.precision);
  if (settings_.dry_run || forbids_copy_threads(settings_.rules, routine, static_cast<double>(request.copy.n)))
    return 1;
  const int blas_threads = models_.library_of(request.cpu.gemm).threads();
  if (blas_threads == 1) return 1;
  const pid_t process = getpid();
  if (team_ == nullptr) {
    team_ = new CopyTeam(std::min(cpu_share(settings_.placement), CopyTeam::kMostThreads));
    teams_process_ = process;
  }
  if (process != teams_process_) return 1;       // A forked child has none of the workers.
  const cpu_set_t cpus = allowed_cpus(process);  // The program may have given up CPUs since the team was made.
  return std::max(1, std::min({blas_threads, team_->size(), CPU_COUNT(&cpus)}));
}

}  // namespace blastoff
