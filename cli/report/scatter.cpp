#include "report/scatter.h"

#include <algorithm>
#include <cmath>

#include "report/work.h"

namespace blastoff {
namespace {

constexpr std::size_t kMostCells = 700;
constexpr double kColumnsPerDecade = 64;
constexpr double kRowsPerDecade = 24;
// The grid starts at these values, and anything less is drawn there.
constexpr double kLeastSize = 1;
constexpr double kLeastSeconds = 1e-9;
// A text log rounds times up to this to zero, which a logarithmic axis lacks.
constexpr double kRoundedToZero = 0.5e-6;

void accumulate(Scatter::Point& sum, const Scatter::Point& more) {
  sum = {sum.size + more.size, sum.seconds + more.seconds, sum.calls + more.calls};
}

}  // namespace

void Scatters::add(const CallRecord& call) {
  const std::optional<double> work = call.work ? call.work : work_of_sizes(call.routine, call.sizes);
  if (!work) {
    ++calls_of_unknown_work;
  } else if (*work <= 0) {
    ++calls_with_no_work;
  } else {
    by_routine.try_emplace(std::string(call.routine), call.routine).first->second.add(call, *work);
    has_rounded_times |= call.seconds <= call.start_up_seconds;
    has_dry_run |= call.would_offload;
  }
}

Scatter::Scatter(std::string_view routine) : work_exponent_(work_exponent(routine)) {}

std::string_view Scatter::size_label() const {
  if (work_exponent_ == 1) return "elements";
  return work_exponent_ == 2 ? "N of an N×N matrix with the same work" : "N of an N×N×N product with the same work";
}

void Scatter::add(const CallRecord& call, double work) {
  const double log_size = std::log10(std::max(std::pow(work, 1.0 / work_exponent_), kLeastSize));
  // Start-up says nothing about the call that happened to wait for it.
  const double seconds = call.seconds - call.start_up_seconds;
  const Series route = call.offloaded || call.would_offload ? Series::gpu : Series::cpu;
  add(route, log_size, seconds > 0 ? seconds : kRoundedToZero);
  if (call.predicted_cpu_seconds > 0) add(Series::predicted_cpu, log_size, call.predicted_cpu_seconds);
  if (call.predicted_gpu_seconds > 0) add(Series::predicted_gpu, log_size, call.predicted_gpu_seconds);
  while (sums_.size() > kMostCells) coarsen();
}

void Scatter::add(Series series, double log_size, double seconds) {
  const double log_seconds = std::log10(std::max(seconds, kLeastSeconds));
  const auto column = static_cast<unsigned>(log_size * kColumnsPerDecade);
  const auto row = static_cast<unsigned>((log_seconds - std::log10(kLeastSeconds)) * kRowsPerDecade);
  // A line needs fewer points than a cloud, and is smoother for it.
  const bool is_line = series == Series::predicted_cpu || series == Series::predicted_gpu;
  const Cell cell =
      is_line ? Cell{series, column / 4 >> halvings_, 0} : Cell{series, column >> halvings_, row >> halvings_};
  accumulate(sums_[cell], {log_size, log_seconds, 1});
}

void Scatter::coarsen() {
  std::map<Cell, Point> coarser;
  for (const auto& [cell, sum] : sums_) {
    const auto [series, column, row] = cell;
    accumulate(coarser[{series, column / 2, row / 2}], sum);
  }
  sums_ = std::move(coarser);
  ++halvings_;
}

std::vector<Scatter::Point> Scatter::points(Series series) const {
  std::vector<Point> means;
  for (const auto& [cell, sum] : sums_) {
    const auto calls = static_cast<double>(sum.calls);
    if (std::get<Series>(cell) == series) means.push_back({sum.size / calls, sum.seconds / calls, sum.calls});
  }
  return means;
}

}  // namespace blastoff
