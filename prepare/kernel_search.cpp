#include "prepare/kernel_search.h"

#include <cmath>

#include "host/stopwatch.h"
#include "prepare/kernel_rate.h"

namespace blastoff {
namespace {

constexpr Index kLargestSize = 4096;
constexpr double kEnoughSeconds = 0.02;
// Less may be noise, and a change of kernel changes the last bits of users' results.
constexpr double kLeastGain = 1.02;

// In doublings of the parameters.
double distance(const Tuning& a, const Tuning& b) {
  double sum = 0;
  for (const auto parameter : {&Tuning::tile, &Tuning::step, &Tuning::rows, &Tuning::cols, &Tuning::stages}) {
    sum += std::abs(std::log2(static_cast<double>(a.*parameter) / static_cast<double>(b.*parameter)));
  }
  return sum;
}

// The first candidate that works sets the size at which all are timed.
Candidate try_tuning(Device& device, Precision real_type, const Tuning& tuning, Index& size) {
  try {
    const Variant variant = portable_variant(real_type, tuning);
    GemmKernels kernels(variant, build_program(device, variant.program(), ""));
    check_known_answer(device, kernels);
    if (size == 0) size = kernel_rate(device, kernels, kLargestSize, kEnoughSeconds).size;
    return {tuning, kernel_flops(device, kernels, kernels.variant().real_type, size, size, 3)};
  } catch (const std::exception& error) {
    device.cancel();
    return {tuning, 0, describe(error)};
  }
}

}  // namespace

// Compiling a candidate takes about a second, so they are tried nearest first to the best so far.
SearchResult search_tunings(Device& device, Precision real_type, const Settings& settings, double seconds,
                            const std::function<void(const Candidate&)>& report) {
  const Stopwatch stopwatch;
  const std::vector<Variant> in_use = variants_for(device.info, real_type, settings);
  const Tuning first =
      *std::ranges::find_if(in_use, [](const Variant& variant) { return variant.tuning.has_value(); })->tuning;
  std::vector<Tuning> untried = possible_tunings(device.info, real_type);
  std::erase(untried, first);

  Index size = 0;
  const Candidate start = try_tuning(device, real_type, first, size);
  report(start);
  SearchResult result{start, start, 1, untried.size() + 1};
  for (; !untried.empty() && stopwatch.seconds() < seconds; ++result.tried) {
    const auto next = std::ranges::min_element(
        untried, {}, [&](const Tuning& tuning) { return distance(tuning, result.best.tuning); });
    const Candidate candidate = try_tuning(device, real_type, *next, size);
    untried.erase(next);
    report(candidate);
    if (candidate.flops > result.best.flops * kLeastGain) result.best = candidate;
  }
  return result;
}

}  // namespace blastoff
