#include "host/parking_lot.h"

namespace blastoff {
namespace {

cpu_set_t own_cpus() {
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  return cpus;
}

bool bind_to(int cpu) {
  if (cpu < 0) return false;
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  return sched_setaffinity(0, sizeof only, &only) == 0;
}

}  // namespace

ParkingLot::ParkingLot(const std::function<void()>& task) : task_(task), leaders_cpu_(claim_cpu(own_cpus())) {}

int ParkingLot::claim_cpu(const cpu_set_t& allowed) {
  const int here = std::max(0, sched_getcpu());
  for (int step = 0; step < CPU_SETSIZE; ++step) {
    const int cpu = (here + step) % CPU_SETSIZE;
    if (CPU_ISSET(cpu, &allowed) && !is_claimed_[cpu].exchange(true)) return cpu;
  }
  return -1;
}

void ParkingLot::take_part(void* lot) {
  ParkingLot& self = *static_cast<ParkingLot*>(lot);
  std::this_thread::get_id() == self.leader_ ? self.lead() : self.sleep();
}

// The leader may be the main thread, whose CPUs pass for the process's. So it is moved, but not kept in place.
void ParkingLot::lead() {
  if (is_over_ != 0) return;
  task_();
  if (sched_getcpu() != leaders_cpu_) {
    const cpu_set_t before = own_cpus();
    if (bind_to(leaders_cpu_)) sched_setaffinity(0, sizeof before, &before);
  }
  is_over_ = 1;
  is_over_.notify_all();
}

void ParkingLot::sleep() {
  const cpu_set_t before = own_cpus();
  const bool is_bound = bind_to(claim_cpu(before));
  is_over_.wait(0);
  if (is_bound) sched_setaffinity(0, sizeof before, &before);
}

}  // namespace blastoff
