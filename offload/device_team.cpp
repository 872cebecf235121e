#include "offload/device_team.h"

#include <algorithm>
#include <numeric>

#include "device/driver_needs.h"
#include "host/exceptions.h"

namespace blastoff {

DeviceTeam::DeviceTeam(const std::vector<DeviceInfo>& chosen, const Settings& settings, const Warn& warn)
    : lead_(chosen.front(), settings, warn), partners_(chosen.size() - 1) {
  for (std::size_t i = 1; i < chosen.size(); ++i) {
    try {
      partners_[i - 1] = std::make_unique<Partner>(chosen[i], settings, warn, lead_.device());
    } catch (const std::exception& error) {
      warn("not using " + chosen[i].name + ": " + describe(error));
    }
  }
}

std::vector<DeviceSession*> DeviceTeam::partners() {
  std::vector<DeviceSession*> sessions;
  sessions.reserve(partners_.size());
  for (const auto& partner : partners_) {
    const bool can_work = partner && !partner->session.keeps_failing() &&
                          obstacle_to_compiling(partner->session.device().info) == nullptr;
    sessions.push_back(can_work ? &partner->session : nullptr);
  }
  return sessions;
}

std::vector<DeviceSession*> DeviceTeam::workers_for(const Routine& routine) {
  std::vector<DeviceSession*> workers{&lead_};
  if (routine.signature().level != Level::three) return workers;
  for (DeviceSession* partner : partners())
    workers.push_back(partner != nullptr && partner->device().info.supports(routine.precision) ? partner : nullptr);
  return workers;
}

std::vector<double> DeviceTeam::weights_for(const std::vector<DeviceSession*>& workers, const Shares& shares) {
  // Some drivers report a clock of zero.
  const bool knows_clocks = std::ranges::all_of(
      workers, [](DeviceSession* worker) { return worker == nullptr || worker->device().info.compute_rating > 0; });
  const auto rating = knows_clocks ? &DeviceInfo::compute_rating : &DeviceInfo::compute_units;
  std::vector<double> weights(workers.size());
  for (std::size_t i = 0; i < workers.size(); ++i) {
    if (workers[i] == nullptr) continue;
    if (i < shares.devices.size()) weights[i] = shares.devices[i];
    if (shares.by_rating) weights[i] = static_cast<double>(std::max<Index>(1, workers[i]->device().info.*rating));
  }
  return weights;
}

bool DeviceTeam::is_new(const Routine& routine, const Shares& shares) {
  const std::vector<DeviceSession*> workers = workers_for(routine);
  const std::vector<double> weights = weights_for(workers, shares);
  for (std::size_t i = 1; i < workers.size(); ++i) {
    if (weights[i] > 0 && workers[i]->is_new(routine)) return true;
  }
  return lead_.is_new(routine);
}

std::string DeviceTeam::identity() {
  std::string text = lead_.identity();
  for (const auto& partner : partners_) text += " + " + (partner ? partner->session.identity() : "none");
  return text;
}

// A partner that cannot build them fails again when it gets a part, which then goes to the CPU.
Outcome DeviceTeam::build_kernels(const Routine& routine, Job& job) {
  for (DeviceSession* worker : workers_for(routine)) {
    if (worker != nullptr && worker != &lead_) worker->build_kernels(routine, job);
  }
  return lead_.build_kernels(routine, job);
}

Outcome DeviceTeam::run(const Routine& routine, Job& job, const Shares& shares) {
  const std::vector<DeviceSession*> workers = workers_for(routine);
  const std::vector<double> usable = weights_for(workers, shares);
  for (std::size_t i = 0; i < workers.size(); ++i) {
    if (i == 0 || usable[i] > 0) workers[i]->note_run(routine);
  }
  if (std::reduce(usable.begin() + 1, usable.end()) == 0) return lead_.run(routine, job, shares.keeping);

  const std::vector<JobPart> parts = job.split(usable);
  if (parts.empty()) return lead_.run(routine, job);
  std::vector<Outcome> outcomes(parts.size(), Outcome::declined(kNoHostMemory));
  std::vector<std::future<void>> running;
  running.reserve(parts.size());
  // The lead's part is first, so it starts last. A part that throws has not begun, and is left to the CPU.
  for (std::size_t i = parts.size(); i-- > 0;) {
    const std::size_t worker = parts[i].worker;
    const auto work = [&, i, worker] { outcomes[i] = workers[worker]->run(routine, *parts[i].job); };
    attempt([&] { worker == 0 ? work() : running.push_back(partners_[worker - 1]->thread.post(work)); });
  }
  for (const std::future<void>& part : running) part.wait();

  Outcome whole;
  for (std::size_t i = 0; i < parts.size(); ++i) add_part(whole, std::move(outcomes[i]), parts[i].share);
  return whole;
}

void DeviceTeam::allow_compiling(bool is_allowed) {
  lead_.device().may_compile = is_allowed;
  for (const auto& partner : partners_) {
    if (partner) partner->session.device().may_compile = is_allowed;
  }
}

void DeviceTeam::release_memory() {
  lead_.device().allocator.release();
  for (const auto& partner : partners_) {
    if (partner) partner->session.device().allocator.release();
  }
}

void add_part(Outcome& whole, Outcome part, double share) noexcept {
  if (whole.is_complete()) {
    whole.stop = part.stop;
    whole.reason = part.reason;
  }
  whole.wrote_output |= part.wrote_output;
  whole.start_up_seconds += part.start_up_seconds;

  DeviceUse& use = whole.use;
  use.bytes_up += part.use.bytes_up;
  use.bytes_down += part.use.bytes_down;
  use.memory_bytes += part.use.memory_bytes;
  // Without memory, the log lacks these details.
  attempt([&] {
    if (use.device.empty()) {
      use.device = part.use.device;
      use.kernel = part.use.kernel;
      use.position = part.use.position;
    }
    if (part.use.parts.empty()) part.use.parts = {{part.use.device, part.use.position, 1}};
    for (PartUse& each : part.use.parts)
      use.parts.push_back({each.worker, std::move(each.position), each.share * share});
  });
}

}  // namespace blastoff
