// The helper: a process that does a program's errands without taking its time. It compiles on CPUs that are idle,
// or else in short turns, and measures only while the machine is quiet. It loads no driver itself.

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cstring>

#include "cli/commands.h"
#include "cli/helper/errand_runner.h"
#include "cli/helper/worker.h"
#include "cli/workbench.h"
#include "host/idle_gauge.h"
#include "host/presence.h"

namespace blastoff {
namespace {

constexpr unsigned kLifeSeconds = 180;
constexpr double kLongestWaitForQuiet = 60;
// The kernel counts idle time in hundredths of a second.
constexpr double kSecondsForAGlance = 0.1;
constexpr double kSecondsForAReading = 0.2;
constexpr int kMostMeasurements = 20;

class Supervisor {
 public:
  Supervisor(const Settings& settings, const ErrandQueue& queue)
      : settings_(settings), queue_(queue), presence_(*new Presence(settings.cache_dir)) {}

  // Returns when there is nothing more that can be done.
  void serve() {
    Stopwatch waiting;
    for (int measurements = 0; waiting.seconds() < kLongestWaitForQuiet && measurements < kMostMeasurements;) {
      const std::vector<Errand> errands = queue_.list();
      if (errands.empty()) return;
      if (most_urgent(errands, Errand::Kind::compile)) {
        if (!compile()) return;
        waiting = {};
      } else if (stays_quiet_for(errands.front(), nullptr)) {
        measure(errands.front());
        ++measurements;
      }
    }
  }

 private:
  // A waiting program is served at once. Otherwise the most patient errand sets the pace.
  std::optional<double> busy_share() const {
    std::optional<double> share;
    for (const Errand& errand : queue_.list()) {
      if (errand.is_awaited()) return 1;
      if (errand.kind == Errand::Kind::compile) share = std::min(share.value_or(1), errand.busy_share);
    }
    return share;
  }

  bool compile() {
    Worker worker([&] {
      close_lock();
      return compile_errands(settings_, queue_);
    });
    IdleGauge gauge;
    bool has_idle_cpu = false;
    double share = 1;
    while (!worker.status()) {
      share = busy_share().value_or(share);
      // The gauge is slow to notice that a program has left a serial phase.
      for (const Stopwatch glance; !worker.status() && glance.seconds() < kSecondsForAGlance;) {
        has_idle_cpu = has_idle_cpu && !is_machine_oversubscribed();
        has_idle_cpu || share >= 1 ? worker.run_freely(Worker::kTurnSeconds) : worker.take_turn(share);
      }
      // The worker's own time does not count as idle, since it may have been taken from the program.
      has_idle_cpu = gauge.read() > 0.5;
    }

    const int status = *worker.status();
    if (status == 0) return true;
    if (WIFSIGNALED(status))
      queue_.failure().store(fmt::format("{} in the driver ({})", kHelperCrashed, strsignal(WTERMSIG(status))));
    else if (!queue_.failure().load())
      queue_.failure().store(fmt::format("{} in the driver (exit status {})", kHelperCrashed, WEXITSTATUS(status)));
    for (const Errand& errand : queue_.list()) queue_.remove(errand);
    return false;
  }

  // Watches for a moment. `worker` may be null.
  bool stays_quiet_for(const Errand& errand, Worker* worker) {
    const int needed = cpus_for_measuring(settings_, errand.threads);
    IdleGauge gauge;
    const double used_before = worker != nullptr ? worker->cpu_seconds() : 0;
    worker != nullptr ? worker->run_freely(kSecondsForAReading) : pause_for(kSecondsForAReading);
    if (worker != nullptr && worker->status()) return true;
    const double used = worker != nullptr ? worker->cpu_seconds() - used_before : 0;
    return is_quiet(gauge.read(used), needed) && !presence_.is_device_in_use_elsewhere();
  }

  // Any other work ends the measurement, which would slow that work and be wrong itself.
  void measure(const Errand& errand) {
    Worker worker([&] {
      close_lock();
      return measure_errand(settings_, errand);
    });
    while (!worker.status()) {
      if (!stays_quiet_for(errand, &worker) || busy_share()) return;
    }
    const int status = *worker.status();
    if (!WIFEXITED(status) || WEXITSTATUS(status) != EXIT_FAILURE) queue_.remove(errand);
  }

  // A worker that hangs must not keep the next helper out.
  static void close_lock() { dup2(STDOUT_FILENO, STDIN_FILENO); }

  const Settings& settings_;
  const ErrandQueue& queue_;
  Presence& presence_;
};

}  // namespace

int helper(const std::string& queue_name, int cpu_share) {
  alarm(kLifeSeconds);  // Its signal ends the helper, and so its worker.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);

  Settings settings = settings_for({});
  settings.placement.known_cpu_share = cpu_share;
  const ErrandQueue queue(settings.cache_dir, queue_name);
  Supervisor supervisor(settings, queue);
  supervisor.serve();
  // A program that adds an errand at this moment starts no helper if it finds the lock held.
  const bool has_done_all = queue.list().empty();
  close(STDIN_FILENO);
  if (!has_done_all || queue.list().empty()) return EXIT_SUCCESS;
  if (const CacheLock lock = queue.lock(); lock.is_held()) supervisor.serve();
  return EXIT_SUCCESS;
}

}  // namespace blastoff
