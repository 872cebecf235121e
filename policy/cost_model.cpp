#include "policy/cost_model.h"

#include <cmath>

#include "core/slices.h"

namespace blastoff {
namespace {

using Terms = TimeFit::Terms;

// Predictions err, and a call that is slower on the device is worse than a gain that is missed.
constexpr double kLeastSpeedUp = 1.18;
// They err most where the output is most of the data, since caches then decide the time on both routes.
constexpr double kLeastSpeedUpIfFlat = 1.3;
constexpr double kLeastSpeedUpInLapack = 1.3;
constexpr double kLeastSpeedUpIfGuessed = 2;

constexpr double kShareOfPeakInLapack = 0.6;
// Until a LAPACK operation has been timed, the CPU is taken to be as fast as any, in bytes a second, and the device
// about half as fast as an H100.
constexpr double kCpuRereadRate = 500e9;

double guessed_beyond_product(const LapackTraits& traits) {
  return traits.steps * 8e-6 + traits.panel_bytes / 4e9 + traits.reread_bytes / 1.5e12;
}

std::optional<Workload> lapack_workload_of(const Task& task) {
  if (const auto* factorization = std::get_if<Factorization>(&task)) return workload_of(*factorization);
  if (const auto* spectrum = std::get_if<Spectrum>(&task)) return workload_of(*spectrum);
  return {};
}

double only_if(bool condition, double term) { return condition ? term : 0; }

bool is_triangular(const Workload& load) {
  return load.family == Family::triangular_product || load.family == Family::solve;
}

// Libraries share work among threads along the output's sides, so some of it may stay on one. Those parts have
// terms of their own, whose weights calibration finds.
Terms cpu_terms(const Workload& load) {
  const bool triangular = is_triangular(load);
  const bool rank_update = load.family == Family::rank_k || load.family == Family::rank_2k;
  // A library spares tiny products the waking of threads. It may share out a batch by whole products.
  const bool alone = load.products == 1;
  const double waking = only_if(alone, std::min(1.0, load.real_work / 0x1p18));
  const double work = is_double(load.precision) ? load.real_work : load.real_work / 2;
  const double breadth = std::max(load.rows, load.cols) / 128;
  const double squared_breadth = breadth * breadth;
  return {waking,
          waking * load.depth,
          only_if(is_double(load.precision), work),
          only_if(!is_double(load.precision), work),
          only_if(triangular, work),
          only_if(rank_update, work / (1 + squared_breadth * squared_breadth)),
          only_if(load.family == Family::general && alone, work / (1 + squared_breadth)),
          only_if(!triangular && !rank_update, load.a_bytes),
          only_if(load.family == Family::symmetric, load.a_bytes),
          only_if(rank_update, load.a_bytes),
          only_if(triangular && load.square_on_right, load.a_bytes),
          only_if(triangular && !load.square_on_right, load.a_bytes),
          only_if(!triangular, load.b_bytes),
          load.c_bytes,
          only_if(!triangular && !load.accumulates, load.c_bytes)};  // Clearing C is a pass of its own.
}

// The steps of one tile.
double chain_length(const Workload& load) {
  return load.depth * static_cast<double>(reals_per_element(load.precision)) *
         (load.family == Family::rank_2k ? 2 : 1);
}

// The kernel computes whole tiles, and a last wave of them takes as long however few it has. Only slices shorten
// it.
double seconds_in_kernel(const DeviceProfile& device, const Workload& load) {
  const auto& [flops, tile_flops] = device.speed(load.precision);
  if (load.family == Family::below_level_3) return 2 * load.real_work / flops;
  constexpr auto kTile = static_cast<double>(KernelSpeed::kTile);
  const auto reals = static_cast<double>(reals_per_element(load.precision));
  const auto padding = [](double extent) { return std::ceil(extent / kTile) * kTile / extent; };
  const double throughput = 2 * load.real_work * padding(load.rows * reals) * padding(load.cols) / flops;
  double wave = 2 * kTile * kTile * chain_length(load) / tile_flops;
  if (load.products == 1 && !is_triangular(load)) {
    const double tiles = std::ceil(load.rows * reals / kTile) * std::ceil(load.cols / kTile);
    wave /= static_cast<double>(
        streamed_slices(std::llround(flops / tile_flops), std::llround(tiles), std::llround(load.depth * reals)));
  }
  return std::max(wave, throughput + std::min(throughput, wave / 2));
}

// Everything but the kernel's throughput: the round trip, copies each way, filling the pipeline, launches for each
// panel, and latencies along the depth.
Terms device_terms(const DeviceProfile& device, const Workload& load) {
  const auto reals = static_cast<double>(reals_per_element(load.precision));
  const auto element = static_cast<double>(element_bytes(load.precision));
  // If C passes through in blocks, the inputs go up again for each.
  const double block_side = std::sqrt(device.memory_bytes / 4 / element);
  const double up =
      std::max(load.a_bytes + load.b_bytes, 2 * load.real_work / (reals * reals) * element / block_side);
  const double chain = chain_length(load);
  return {1,
          up,
          load.c_bytes,
          std::sqrt(up + load.c_bytes),
          std::min({std::max(load.rows, load.cols) / 256, (up + load.c_bytes) / 0x3p20, 16.0}),
          chain,
          only_if(load.family == Family::solve, chain),
          only_if(load.accumulates, load.c_bytes)};
}

TimeFit fit_cpu(const CpuProfile& profile) {
  std::vector<TimeFit::Sample> samples;
  for (const auto& [trial, seconds] : profile.timings) {
    if (routine(trial.routine).is_lapack()) continue;
    const Workload load = workload_of(trial);
    samples.push_back({load, cpu_terms(load), seconds});
  }
  return TimeFit(samples);
}

// The kernel overlaps the rest in part. The hypotenuse lies between their maximum and their sum.
TimeFit fit_device(const DeviceProfile& profile) {
  std::vector<TimeFit::Sample> samples;
  for (const auto& [trial, seconds] : profile.timings) {
    if (routine(trial.routine).is_lapack()) continue;
    const Workload load = workload_of(trial);
    const double kernel = std::min(seconds_in_kernel(profile, load), 0.95 * seconds);
    samples.push_back({load, device_terms(profile, load), std::sqrt(seconds * seconds - kernel * kernel)});
  }
  return TimeFit(samples);
}

}  // namespace

CpuModel::CpuModel(const CpuProfile& profile)
    : profile_(profile),
      fit_(fit_cpu(profile)),
      lapack_(profile.timings, [this](const Workload& load) { return fit_.sum(cpu_terms(load)); }) {}

CpuModel CpuModel::assumed(int threads) {
  const double per_work = 1 / (48e9 * std::min(threads, 48));
  const double per_byte = 1 / (25e9 * std::min(threads, 8));
  return CpuModel(
      Terms{0, 0, per_work, per_work, 0, 0, 0, per_byte, 0, per_byte, per_byte, per_byte, per_byte, per_byte});
}

double CpuModel::lapack_seconds(const Workload& load) const {
  const double product = fit_.sum(cpu_terms(load));
  return lapack_.seconds(load, product).value_or(product + load.lapack.reread_bytes / kCpuRereadRate);
}

double CpuModel::seconds(const Workload& load) const {
  if (load.family != Family::lapack)
    return fit_.sum(cpu_terms(load)) * (load.products > 1 ? 1 : fit_.correction(load));
  Workload values_only = load;
  values_only.lapack.has_vectors = false;
  return std::lerp(lapack_seconds(values_only), lapack_seconds(load), load.lapack.share_of_vectors);
}

double CpuModel::seconds(const Task& task) const {
  return sum_over_workloads(task, [this](const Workload& load) { return seconds(load); });
}

DeviceModel::DeviceModel(const DeviceProfile& profile)
    : profile_(profile),
      fit_(fit_device(profile)),
      lapack_(profile.timings, [this](const Workload& load) { return seconds_in_turn(load); }) {}

DeviceModel DeviceModel::assumed() {
  return {{"", "", 0.4, 16e9, {50e12, 0.4e12}, {50e12, 0.4e12}},
          Terms{150e-6, 1 / 45e9, 1 / 45e9, 0, 0, 0, 250e-9}};
}

// With no overlap of copies and kernels.
double DeviceModel::seconds_in_turn(const Workload& load) const {
  const double flops = profile_.speed(load.precision).flops;
  if (flops == 0) return std::numeric_limits<double>::infinity();
  return 2 * load.real_work / (flops * kShareOfPeakInLapack) +
         fit_.sum({1, load.a_bytes + load.b_bytes, load.c_bytes});
}

double DeviceModel::kernel_seconds(const Workload& load) const { return seconds_in_kernel(profile_, load); }

double DeviceModel::copying_seconds(const Workload& load) const {
  return fit_.sum(device_terms(profile_, load)) * fit_.correction(load);
}

double DeviceModel::seconds(const Task& task) const {
  return sum_over_workloads(task, [&](const Workload& load) {
    if (profile_.speed(load.precision).flops == 0) return std::numeric_limits<double>::infinity();
    if (load.family == Family::lapack) {
      const double product = seconds_in_turn(load);
      return lapack_.seconds(load, product).value_or(product + guessed_beyond_product(load.lapack));
    }
    return std::hypot(kernel_seconds(load), copying_seconds(load));
  });
}

Prediction predict(const CpuModel& cpu, const DeviceModel& device, const Task& task) {
  if (const auto load = lapack_workload_of(task)) {
    const bool fits = load->lapack.resident_bytes <= device.profile().memory_bytes;
    const bool is_guess = fits && !(cpu.lapack().has_timed(*load) && device.lapack().has_timed(*load));
    return {cpu.seconds(task), device.seconds(task), is_guess ? kLeastSpeedUpIfGuessed : kLeastSpeedUpInLapack,
            is_guess, fits};
  }
  const double excess_output = sum_over_workloads(
      task, [](const Workload& load) { return load.c_bytes - 2 * (load.a_bytes + load.b_bytes); });
  return {cpu.seconds(task), device.seconds(task), excess_output > 0 ? kLeastSpeedUpIfFlat : kLeastSpeedUp};
}

const char* Prediction::objection(Index shared_by) const {
  if (std::isinf(gpu_seconds)) return "the device cannot do this precision";
  if (!fits) return kDoesNotFit;
  if (cpu_seconds < gpu_seconds) return "the CPU is predicted to be faster";
  if (cpu_seconds < gpu_seconds * least_speed_up) return "the predicted gain is too small to be sure of";
  if (cpu_seconds < gpu_seconds * least_speed_up * static_cast<double>(shared_by)) {
    return "the CPU is predicted to be faster than a share of the device";
  }
  return nullptr;
}

}  // namespace blastoff
