#include "host/parking_lot.h"

#include "host/affinity.h"

namespace blastoff {

ParkingLot::ParkingLot(const std::function<void()>& task) : task_(task), leaders_cpu_(claim_cpu(allowed_cpus())) {}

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
  if (sched_getcpu() != leaders_cpu_) move_to_cpu(leaders_cpu_);
  is_over_ = 1;
  is_over_.notify_all();
}

void ParkingLot::sleep() {
  const cpu_set_t before = allowed_cpus();
  const bool is_bound = confine_to(only_cpu(claim_cpu(before)));
  is_over_.wait(0);
  if (is_bound) confine_to(before);
}

}  // namespace blastoff
