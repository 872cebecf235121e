#include "report/scatter.h"

#include <algorithm>
#include <cmath>

namespace blastoff {
namespace {

constexpr std::size_t kMostCells = 700;
constexpr double kColumnsPerDecade = 64;
constexpr double kRowsPerDecade = 24;
// Where the grid starts. Anything less is drawn there.
constexpr double kLeastSize = 1;
constexpr double kLeastSeconds = 1e-9;
// A text log rounds anything up to this to zero, which a logarithmic axis lacks.
constexpr double kRoundedToZero = 0.5e-6;

void accumulate(Scatter::Point& sum, const Scatter::Point& more) {
  sum = {sum.size + more.size, sum.seconds + more.seconds, sum.calls + more.calls};
}

}  // namespace

bool Scatter::add(const LoggedCall& call) {
  const double size = scale_.size_of(call);
  if (size <= 0) return false;
  const double log_size = std::log10(std::max(size, kLeastSize));
  // Start-up says nothing about the call that happened to wait for it.
  const double seconds = call.seconds - call.start_up_seconds;
  has_rounded_times_ |= seconds <= 0;
  add(call.offloaded ? Series::gpu : Series::cpu, log_size, seconds > 0 ? seconds : kRoundedToZero);
  if (call.predicted_cpu_seconds > 0.0) add(Series::predicted_cpu, log_size, *call.predicted_cpu_seconds);
  if (call.predicted_gpu_seconds > 0.0) add(Series::predicted_gpu, log_size, *call.predicted_gpu_seconds);
  while (sums_.size() > kMostCells) coarsen();
  return true;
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
