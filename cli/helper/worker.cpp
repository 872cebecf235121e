#include "cli/helper/worker.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <filesystem>
#include <utility>

#include "host/affinity.h"
#include "host/exceptions.h"
#include "host/idle_gauge.h"

namespace blastoff {

Worker::Worker(const std::function<int()>& work) : process_(fork()) {
  if (process_ < 0) throw std::system_error(errno, std::generic_category(), "the helper cannot fork");
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int status = EXIT_FAILURE;
    attempt([&] { status = work(); });
    _exit(status);
  }
  cpus_ = allowed_cpus();
}

// A child that hangs inside a driver may not die at once, so it is not waited for long.
Worker::~Worker() {
  if (!status()) kill(process_, SIGKILL);
  for (const Stopwatch waited; !status() && waited.seconds() < 2;) pause_for(0.01);
}

std::optional<int> Worker::status() {
  if (int status = 0; !status_ && waitpid(process_, &status, WNOHANG) == process_) status_ = status;
  return status_;
}

double Worker::cpu_seconds() const { return cpu_seconds_of(process_); }

void Worker::confine_threads_to(const cpu_set_t& cpus) const {
  std::error_code failure;
  std::filesystem::directory_iterator thread("/proc/" + std::to_string(process_) + "/task", failure);
  for (; !failure && thread != end(thread); thread.increment(failure))
    confine_to(cpus, std::stoi(thread->path().filename()));
}

void Worker::run_freely(double seconds) {
  if (std::exchange(is_held_back_, false)) {
    confine_threads_to(cpus_);
    kill(process_, SIGCONT);
  }
  for (const Stopwatch waited; !status() && waited.seconds() < seconds;) pause_for(kTurnSeconds);
}

void Worker::take_turn(double share) {
  is_held_back_ = true;
  do {
    last_cpu_ = (last_cpu_ + 1) % CPU_SETSIZE;
  } while (!CPU_ISSET(last_cpu_, &cpus_));
  confine_threads_to(only_cpu(last_cpu_));

  const double used_before = cpu_seconds();
  const Stopwatch turn;
  kill(process_, SIGCONT);
  pause_for(kTurnSeconds);
  kill(process_, SIGSTOP);
  pause_for((cpu_seconds() - used_before) / share - turn.seconds());
}

}  // namespace blastoff
