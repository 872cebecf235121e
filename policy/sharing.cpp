#include "policy/sharing.h"

#include <cmath>

#include "core/split.h"

namespace blastoff {
namespace {

// For taking on another worker, whose errors of prediction add to the others'.
constexpr double kLeastGain = 1.15;
// The CPU does a part with GEMM alone, so it goes over a triangle's right-hand sides several times, once on one
// thread.
constexpr double kSecondsPerSideElement = 10e-9;

// As core/split.h cuts it: one operand is divided, and the other is needed whole.
Workload part_of(Workload load, double share) {
  const bool is_general = load.family == Family::general;
  const bool cuts_rows = is_general && load.rows > load.cols;
  load.real_work *= share;
  load.c_bytes *= share;
  if (load.products > 1 || cuts_rows) load.a_bytes *= share;
  if (load.products > 1 || !cuts_rows) load.b_bytes *= share;
  double& cut = load.products > 1 ? load.products : cuts_rows ? load.rows : load.cols;
  cut = std::max(1.0, cut * share);
  return load;
}

struct Times {
  double kernel = 0;
  double copying = 0;

  double both() const { return std::hypot(kernel, copying); }
};

// `share` of the task is cut for a team with those speeds, as it would be. Kernels run side by side, but one set of
// threads copies for all the devices.
Times on_devices(const DeviceModel& device, const Load& task, const std::vector<double>& flops, double share) {
  Times times;
  for (const Part& part : split_task(std::get<Level3Task>(task), flops)) {
    const auto sum_of = [&](auto seconds) {
      return sum_over_workloads(
          task, [&](const Workload& load) { return (device.*seconds)(part_of(load, share * part.share)); });
    };
    times.kernel =
        std::max(times.kernel, sum_of(&DeviceModel::kernel_seconds) * flops.front() / flops[part.worker]);
    times.copying += sum_of(&DeviceModel::copying_seconds);
  }
  return times;
}

double on_cpu(const CpuModel& cpu, const Load& task, double share) {
  return sum_over_workloads(task, [&](const Workload& whole) {
    const Workload load = part_of(whole, share);
    const bool has_sides = load.family == Family::symmetric || load.family >= Family::triangular_product;
    return cpu.seconds(load) + (has_sides ? load.rows * load.cols * kSecondsPerSideElement : 0);
  });
}

Precision precision_of(const Load& load) {
  Precision precision{};
  for_each_workload(load, [&](const Workload& each) { precision = each.precision; });
  return precision;
}

}  // namespace

Prediction predict_shared(const CpuModel& cpu, const DeviceModel& device, const Demand& demand) {
  Prediction best = predict(cpu, device, demand);
  const Load& task = demand.load;
  if (!std::holds_alternative<Level3Task>(task) || std::isinf(best.gpu_seconds)) return best;
  const auto adopt_if_faster = [&](double seconds, const Shares& shares) {
    if (seconds * kLeastGain > best.gpu_seconds) return;
    best.gpu_seconds = seconds;
    best.shares = shares;
  };

  const std::vector<double> flops = device.profile().all_flops(precision_of(task));
  best.shares.devices = {flops.front()};
  for (auto end = flops.begin() + 1; end != flops.end(); ++end) {
    const std::vector<double> team(flops.begin(), end + 1);
    adopt_if_faster(on_devices(device, task, team, 1).both(), {team});
  }

  // The copying takes the CPU's cores too. This share would have both end together, if time went as work.
  const std::vector<double> team = best.shares.devices;
  const double share =
      (best.gpu_seconds - on_devices(device, task, team, 1).copying) / (on_cpu(cpu, task, 1) + best.gpu_seconds);
  if (share <= 0) return best;
  const std::vector<Part> parts = split_task(std::get<Level3Task>(task), {1 - share, share});
  if (parts.size() < 2) return best;
  const Times rest = on_devices(device, task, team, parts[0].share);
  adopt_if_faster(std::max(rest.both(), on_cpu(cpu, task, parts[1].share) + rest.copying), {team, share});
  return best;
}

}  // namespace blastoff
