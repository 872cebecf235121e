#include "host/idle_gauge.h"
#include "host/affinity.h"
#include "host/spare_memory.h"

#include <unistd.h>
#include <array>
#include <ctime>
#include <fstream>
#include <sstream>
#include <utility>

namespace blastoff {
namespace {

// A line of /proc/stat is "cpuN user nice system idle iowait irq softirq steal", in ticks. Sandboxes such as gVisor
// show only zeros.
void read_cpu_totals(const cpu_set_t& cpus, std::optional<double>& idle_seconds, double& stolen_seconds) {
  const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  std::ifstream file("/proc/stat");
  double idle = 0;
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    std::istringstream fields(line.substr(3));
    int cpu = 0;
    if (line[3] == ' ' || !(fields >> cpu) || cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &cpus)) continue;
    std::array<double, 8> spent{};
    for (double& each : spent) fields >> each;
    idle += (spent[3] + spent[4]) / ticks_per_second;
    stolen_seconds += spent[7] / ticks_per_second;
  }
  if (idle > 0) idle_seconds = idle;
}

// Version 1 of cgroups has a file of nanoseconds, and version 2 a first line of microseconds.
std::optional<double> seconds_used_by(const std::filesystem::path& group) {
  double used = 0;
  if (std::ifstream(group / "cpuacct.usage") >> used) return used / 1e9;
  std::string name;
  std::ifstream(group / "cpu.stat") >> name >> used;
  return name == "usage_usec" ? std::optional(used / 1e6) : std::nullopt;
}

}  // namespace

IdleGauge::IdleGauge() : cpus_(allowed_cpus(getpid())) { last_ = totals(); }

IdleGauge::Totals IdleGauge::totals() const {
  const SpareMemory spare;
  Totals now{.group_seconds = quota_.group.empty() ? std::nullopt : seconds_used_by(quota_.group)};
  read_cpu_totals(cpus_, now.idle_seconds, now.stolen_seconds);
  return now;
}

double IdleGauge::read(double own_seconds) {
  const Totals before = std::exchange(last_, totals());
  const double seconds = last_.time - before.time;
  double idle = std::numeric_limits<double>::infinity();
  if (before.idle_seconds && last_.idle_seconds) idle = (*last_.idle_seconds - *before.idle_seconds) / seconds;
  if (before.group_seconds && last_.group_seconds)
    idle = std::min(idle, quota_.whole_cpus() - (*last_.group_seconds - *before.group_seconds) / seconds);
  // A hypervisor takes a little from any busy CPU, and no later moment would be quieter.
  constexpr double kUsualSteal = 0.15;
  const double usual_steal = std::min(last_.stolen_seconds - before.stolen_seconds, kUsualSteal * own_seconds);
  return idle + (own_seconds + usual_steal) / seconds;
}

// The fourth field is "runnable/all", in threads.
bool is_machine_oversubscribed() {
  std::string average;
  long runnable = 0;
  std::ifstream("/proc/loadavg") >> average >> average >> average >> runnable;
  return runnable - 1 > sysconf(_SC_NPROCESSORS_ONLN);
}

double cpu_seconds_of(pid_t process) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &used);
  return seconds_in(used);
}

}  // namespace blastoff
