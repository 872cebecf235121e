#include "host/copy_team.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "host/affinity.h"
#include "host/host_copy.h"
#include "host/own_threads.h"
#include "host/signal_guards.h"
#include "host/stopwatch.h"

namespace blastoff {
namespace {

// Parts start at multiples of this many elements, so that few cache lines have two writers.
constexpr Index kPartUnit = 16;

// The CPU BLAS's threads are likely to need the CPUs just after the last copy, so the spinning is brief.
constexpr Nanoseconds kSpinBetweenCopies = 20us;
// Another thread's part may be slow because of page faults, and the next copy will still follow at once.
constexpr Nanoseconds kMostSpinDuringACopy = 1ms;
constexpr timespec kSleepBeforeEnding{0, 100'000'000};
constexpr Nanoseconds kStallCheckInterval = 25us;
// The program's fault handlers may run on a worker, and so may its exit handlers, if the worker is the last thread.
constexpr std::size_t kWorkerStackBytes = 1 << 20;

void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

Nanoseconds read_cpu_clock(clockid_t clock) {
  timespec used{};
  clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + Nanoseconds(used.tv_nsec);
}

}  // namespace

CopyTeam::CopyTeam(int size) : size_(size), spreader_(static_cast<std::size_t>(size)) {
  for (Member& member : members_) member.team = this;
}

void CopyTeam::run(const StridedCopy& copy, int threads) {
  Posting posting = posting_.load(std::memory_order_relaxed);
  ++posting.serial;
  posting.parts = static_cast<std::uint8_t>(threads);
  is_copying_.store(true, std::memory_order_relaxed);
  copy_ = copy;
  posting_.store(posting, std::memory_order_release);
  spreader_.keep_apart(0);
  rouse(1);  // Worker 1 rouses the others, which spares the caller a system call for each.

  for (int number = 0; number < threads; ++number) copy_part_unless_claimed(number, posting);
  for (int number = 1; number < threads; ++number) await_part(number, posting);
  is_copying_.store(false, std::memory_order_relaxed);
}

void CopyTeam::copy_part_unless_claimed(int number, Posting posting) {
  std::atomic<std::uint64_t>& progress = members_[number].progress;
  std::uint64_t before = progress.load(std::memory_order_relaxed);
  if (before >= posting.claimed() || !progress.compare_exchange_strong(before, posting.claimed())) return;
  const auto start_of = [&](Index part) {
    return std::min(copy_.n, round_up(copy_.n * part / static_cast<Index>(posting.parts), kPartUnit));
  };
  copy_strided(copy_.part(start_of(number), start_of(number + 1)));
  progress.store(posting.done(), std::memory_order_release);
}

// A claimed part cannot be taken over, because its worker would go on writing after the call had returned. A worker
// that has lost its CPU would wait milliseconds for it, so it gets the caller's CPU instead.
void CopyTeam::await_part(int number, Posting posting) const {
  const Member& member = members_[number];
  const auto is_done = [&] { return member.progress.load(std::memory_order_acquire) == posting.done(); };
  for (Nanoseconds used_before{-1}; !is_done();) {
    for (const Nanoseconds end = steady_time() + kStallCheckInterval; steady_time() < end; relax_cpu()) {
      if (is_done()) return;
    }
    const Nanoseconds used = read_cpu_clock(member.cpu_clock);
    if (std::exchange(used_before, used) != used) continue;
    move_to_cpu(sched_getcpu(), member.thread);
    sched_yield();
  }
}

void CopyTeam::rouse(int number) {
  std::atomic<State>& state = states_[number];
  if (state.load(std::memory_order_relaxed) == State::awake) return;
  const State before = state.exchange(State::awake);
  if (before == State::asleep) syscall(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
  // A worker that could not be made stays marked as awake, so that it is not tried again.
  if (before == State::absent && !start_worker(number)) size_ = std::min(size_.load(), number);
}

bool CopyTeam::start_worker(int number) {
  const auto begin = [](void* argument) -> void* {
    const auto* member = static_cast<Member*>(argument);
    member->team->serve(static_cast<int>(member - member->team->members_.data()));
    return nullptr;
  };
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, kWorkerStackBytes);
  const BlockedSignals blocked;
  pthread_t thread{};
  const bool has_started = pthread_create(&thread, &attributes, begin, &members_[number]) == 0;
  pthread_attr_destroy(&attributes);
  return has_started;
}

void CopyTeam::serve(int number) {
  pthread_setname_np(pthread_self(), "blastoff-column");
  clockid_t cpu_clock{};
  pthread_getcpuclockid(pthread_self(), &cpu_clock);
  members_[number].cpu_clock = cpu_clock;
  members_[number].thread = gettid();
  do {
    use_process_affinity();
    work_until_idle(number);
    spreader_.rest(static_cast<std::size_t>(number));
  } while (sleep_until_roused(number));
}

void CopyTeam::work_until_idle(int number) {
  std::uint64_t last_serial = 0;
  Nanoseconds idle_since = steady_time();
  Nanoseconds patience = kSpinBetweenCopies;
  while (true) {
    spreader_.keep_apart(static_cast<std::size_t>(number));
    const Posting posting = posting_.load(std::memory_order_acquire);
    const auto parts = static_cast<int>(posting.parts);
    if (posting.serial != last_serial && number < parts) {
      last_serial = posting.serial;
      for (int other = 2; number == 1 && other < parts; ++other) rouse(other);
      copy_part_unless_claimed(number, posting);
      idle_since = steady_time();
      patience = kSpinBetweenCopies;
    } else if (const Nanoseconds idle = steady_time() - idle_since; idle < patience) {
      relax_cpu();
    } else if (number < parts && is_copying_ && idle < kMostSpinDuringACopy) {
      patience = idle + kSpinBetweenCopies;
      sched_yield();
    } else {
      return;
    }
  }
}

// Returns false if the worker is to end. A copy that is posted as a worker falls asleep is done without it.
bool CopyTeam::sleep_until_roused(int number) {
  std::atomic<State>& state = states_[number];
  state = State::asleep;
  syscall(SYS_futex, &state, FUTEX_WAIT_PRIVATE, static_cast<int>(State::asleep), &kSleepBeforeEnding);
  State unchanged = State::asleep;
  return !state.compare_exchange_strong(unchanged, State::absent);
}

}  // namespace blastoff
