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
constexpr double kCpuSerialRate = 30e9;

double guessed_beyond_product(const LapackTraits& traits) {
  return traits.steps * 8e-6 + traits.panel_bytes / 4e9 + traits.reread_bytes / 1.5e12;
}

double only_if(bool condition, double term) { return condition ? term : 0; }

// Libraries share work among threads along the output's sides, so some of it may stay on one. Those parts have
// terms of their own, whose weights calibration finds.
struct CpuTerms {
  double wakings = 0;  // Of the library's threads.
  double wakings_along_depth = 0;
  double double_work = 0;
  double single_work = 0;
  double triangular_work = 0;
  double narrow_rank_update_work = 0;
  double narrow_general_work = 0;
  double a_bytes = 0;
  double symmetric_a_bytes = 0;
  double rank_update_a_bytes = 0;
  double right_triangle_bytes = 0;
  double left_triangle_bytes = 0;
  double b_bytes = 0;
  double c_bytes = 0;
  double cleared_bytes = 0;  // Clearing C is a pass of its own.
};

Terms cpu_terms(const Workload& load) {
  const bool triangular = load.is_triangular();
  const bool rank_update = load.family == Family::rank_k || load.family == Family::rank_2k;
  // A library spares tiny products the waking of threads. It may share out a batch by whole products.
  const bool alone = load.products == 1;
  const double waking = only_if(alone, std::min(1.0, load.real_work / 0x1p18));
  const double work = is_double(load.precision) ? load.real_work : load.real_work / 2;
  const double breadth = std::max(load.rows, load.cols) / 128;
  const double squared_breadth = breadth * breadth;
  return TimeFit::terms_of(CpuTerms{
      .wakings = waking,
      .wakings_along_depth = waking * load.depth,
      .double_work = only_if(is_double(load.precision), work),
      .single_work = only_if(!is_double(load.precision), work),
      .triangular_work = only_if(triangular, work),
      .narrow_rank_update_work = only_if(rank_update, work / (1 + squared_breadth * squared_breadth)),
      .narrow_general_work = only_if(load.family == Family::general && alone, work / (1 + squared_breadth)),
      .a_bytes = only_if(!triangular && !rank_update, load.a_bytes),
      .symmetric_a_bytes = only_if(load.family == Family::symmetric, load.a_bytes),
      .rank_update_a_bytes = only_if(rank_update, load.a_bytes),
      .right_triangle_bytes = only_if(triangular && load.square_on_right, load.a_bytes),
      .left_triangle_bytes = only_if(triangular && !load.square_on_right, load.a_bytes),
      .b_bytes = only_if(!triangular, load.b_bytes),
      .c_bytes = load.c_bytes,
      .cleared_bytes = only_if(!triangular && !load.accumulates, load.c_bytes)});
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
  if (load.products == 1 && !load.is_triangular()) {
    const double tiles = std::ceil(load.rows * reals / kTile) * std::ceil(load.cols / kTile);
    wave /= static_cast<double>(
        streamed_slices(std::llround(flops / tile_flops), std::llround(tiles), std::llround(load.depth * reals)));
  }
  return std::max(wave, throughput + std::min(throughput, wave / 2));
}

// Everything but the kernel's throughput.
struct DeviceTerms {
  double round_trips = 0;
  double bytes_up = 0;
  double bytes_down = 0;
  double pipeline_fill = 0;
  double panels = 0;  // Each has its launches.
  double depth = 0;   // Latencies add up along it.
  double solve_depth = 0;
  double accumulated_bytes = 0;
};

Terms device_terms(const DeviceProfile& device, const Workload& load) {
  const auto reals = static_cast<double>(reals_per_element(load.precision));
  const auto element = static_cast<double>(element_bytes(load.precision));
  // If C passes through in blocks, the inputs go up again for each.
  const double block_side = std::sqrt(device.memory_bytes / 4 / element);
  const double up =
      std::max(load.a_bytes + load.b_bytes, 2 * load.real_work / (reals * reals) * element / block_side);
  const double chain = chain_length(load);
  return TimeFit::terms_of(
      DeviceTerms{.round_trips = 1,
                  .bytes_up = up,
                  .bytes_down = load.c_bytes,
                  .pipeline_fill = std::sqrt(up + load.c_bytes),
                  .panels = std::min({std::max(load.rows, load.cols) / 256, (up + load.c_bytes) / 0x3p20, 16.0}),
                  .depth = chain,
                  .solve_depth = only_if(load.family == Family::solve, chain),
                  .accumulated_bytes = only_if(load.accumulates, load.c_bytes)});
}

Terms assumed_cpu_weights(int threads) {
  const double per_work = 1 / (48e9 * std::clamp(threads, 1, 48));
  const double per_byte = 1 / (25e9 * std::clamp(threads, 1, 8));
  return TimeFit::terms_of(CpuTerms{.double_work = per_work,
                                    .single_work = per_work,
                                    .a_bytes = per_byte,
                                    .rank_update_a_bytes = per_byte,
                                    .right_triangle_bytes = per_byte,
                                    .left_triangle_bytes = per_byte,
                                    .b_bytes = per_byte,
                                    .c_bytes = per_byte});
}

TimeFit fit_cpu(const CpuProfile& profile) {
  if (profile.timings.empty()) return TimeFit(assumed_cpu_weights(profile.threads));
  std::vector<TimeFit::Sample> samples;
  for (const auto& [trial, seconds, load] : profile.timings) {
    if (load.family == Family::lapack) continue;
    samples.push_back({load, cpu_terms(load), seconds});
  }
  return TimeFit(samples);
}

// The kernel overlaps the rest in part. The hypotenuse lies between their maximum and their sum.
TimeFit fit_device(const DeviceProfile& profile) {
  if (profile.timings.empty()) {
    const double per_byte = 1 / profile.copy_bytes_per_second;
    return TimeFit(TimeFit::terms_of(
        DeviceTerms{.round_trips = 150e-6, .bytes_up = per_byte, .bytes_down = per_byte, .solve_depth = 250e-9}));
  }
  std::vector<TimeFit::Sample> samples;
  for (const auto& [trial, seconds, load] : profile.timings) {
    if (load.family == Family::lapack) continue;
    const double kernel = std::min(seconds_in_kernel(profile, load), 0.95 * seconds);
    samples.push_back({load, device_terms(profile, load), std::sqrt(seconds * seconds - kernel * kernel)});
  }
  return TimeFit(samples);
}

}  // namespace

CpuModel::CpuModel(const CpuProfile& profile)
    : profile_(profile),
      fit_(fit_cpu(profile)),
      lapack_(profile.timings, [this](const Workload& load) { return fit_.sum(cpu_terms(load)); }),
      observations_(profile.observed, [this](const Workload& load) { return modelled_seconds(load); }) {}

double CpuModel::lapack_seconds(const Workload& load) const {
  const double product = fit_.sum(cpu_terms(load));
  const double guessed_beyond =
      load.lapack.reread_bytes / kCpuRereadRate + load.lapack.serial_bytes / kCpuSerialRate;
  return lapack_.seconds(load, product).value_or(product + guessed_beyond);
}

double CpuModel::modelled_seconds(const Workload& load) const {
  // Calibration says nothing of level 2, which only the program's own calls can show to be slower than this.
  if (load.family == Family::below_level_3)
    return TimeFit(assumed_cpu_weights(profile_.threads)).sum(cpu_terms(load));
  if (load.family != Family::lapack)
    return fit_.sum(cpu_terms(load)) * (load.products > 1 ? 1 : fit_.correction(load));
  Workload values_only = load;
  values_only.lapack.has_vectors = false;
  return std::lerp(lapack_seconds(values_only), lapack_seconds(load), load.lapack.share_of_vectors);
}

DeviceModel::DeviceModel(const DeviceProfile& profile)
    : profile_(profile),
      fit_(fit_device(profile)),
      lapack_(profile.timings, [this](const Workload& load) { return seconds_in_turn(load); }),
      observations_(profile.observed, [this](const Workload& load) { return modelled_seconds(load); }) {}

DeviceModel DeviceModel::assumed() {
  constexpr KernelSpeed kSpeed{.flops = 50e12, .tile_flops = 0.4e12};
  return DeviceModel({.name = "",
                      .identity = "",
                      .start_up_seconds = 0.4,
                      .memory_bytes = 16e9,
                      .single_speed = kSpeed,
                      .double_speed = kSpeed,
                      .copy_bytes_per_second = 45e9,
                      .memory_bytes_per_second = 2e12});
}

// With no overlap of copies and kernels.
double DeviceModel::seconds_in_turn(const Workload& load) const {
  const double flops = profile_.speed(load.precision).flops;
  if (flops == 0) return std::numeric_limits<double>::infinity();
  return 2 * load.real_work / (flops * kShareOfPeakInLapack) +
         fit_.sum(TimeFit::terms_of(
             DeviceTerms{.round_trips = 1, .bytes_up = load.a_bytes + load.b_bytes, .bytes_down = load.c_bytes}));
}

double DeviceModel::kernel_seconds(const Workload& load) const { return seconds_in_kernel(profile_, load); }

double DeviceModel::copying_seconds(const Workload& load) const {
  return fit_.sum(device_terms(profile_, load)) * fit_.correction(load);
}

double DeviceModel::modelled_seconds(const Workload& load) const {
  if (profile_.speed(load.precision).flops == 0) return std::numeric_limits<double>::infinity();
  if (load.family != Family::lapack) return std::hypot(kernel_seconds(load), copying_seconds(load));
  const double product = seconds_in_turn(load);
  return lapack_.seconds(load, product).value_or(product + guessed_beyond_product(load.lapack));
}

Prediction predict(const CpuModel& cpu, const DeviceModel& device, const Demand& demand) {
  Prediction prediction;
  double excess_output = 0;
  for_each_workload(demand.load, [&](const Workload& load) {
    prediction.cpu_seconds += cpu.seconds(load);
    prediction.gpu_seconds += device.seconds(load);
    excess_output += load.c_bytes - 2 * (load.a_bytes + load.b_bytes);
  });
  prediction.least_speed_up = excess_output > 0 ? kLeastSpeedUpIfFlat : kLeastSpeedUp;
  if (const Workload* load = demand.lapack_load()) {
    prediction.fits = load->lapack.device_bytes <= device.profile().memory_bytes;
    prediction.is_guess = prediction.fits && !(cpu.lapack().has_timed(*load) && device.lapack().has_timed(*load));
    prediction.least_speed_up = prediction.is_guess ? kLeastSpeedUpIfGuessed : kLeastSpeedUpInLapack;
  }
  if (!device.is_calibrated()) prediction.least_speed_up = kLeastSpeedUpIfGuessed;
  return prediction;
}

const char* Prediction::objection(Index shared_by) const {
  if (std::isinf(gpu_seconds)) return "the device cannot do this precision";
  if (!fits) return kDoesNotFit;
  if (cpu_seconds < gpu_seconds) return "the CPU is predicted to be faster";
  if (cpu_seconds < gpu_seconds * least_speed_up) return "the predicted gain is too small to be sure of";
  if (cpu_seconds < gpu_seconds * least_speed_up * static_cast<double>(shared_by)) return kShareTooSlow;
  return nullptr;
}

}  // namespace blastoff
