#include "report/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "log/read/units.h"

namespace blastoff {
namespace {

using Series = Scatter::Series;

// About a phone's width, so that the text is never scaled down by much.
constexpr double kWidth = 380;
constexpr double kHeight = 280;
constexpr double kFrameLeft = 58;
constexpr double kFrameRight = kWidth - 14;
constexpr double kFrameTop = 8;
constexpr double kFrameBottom = kHeight - 42;
constexpr std::size_t kFewMarks = 150;

// An axis's values are decimal logarithms.
class Axis {
 public:
  Axis(double first_pixel, double last_pixel) : first_pixel_(first_pixel), last_pixel_(last_pixel) {}

  void include(double value) {
    least_ = std::min(least_, value);
    most_ = std::max(most_, value);
  }

  double pixel(double value) const {
    return first_pixel_ + (value - start()) / (end() - start()) * (last_pixel_ - first_pixel_);
  }

  // Powers of ten, thinned on a long axis, and with 2 and 5 between them on a short axis.
  std::vector<double> ticks() const {
    constexpr double kMostTicks = 9;
    const double decades = end() - start();
    const auto stride = static_cast<int>(std::ceil(decades / kMostTicks));
    std::vector<double> ticks;
    for (auto power = static_cast<int>(std::floor(start())); power <= end(); ++power) {
      for (const int multiple : {1, 2, 5}) {
        const double tick = power + std::log10(multiple);
        const bool wanted = multiple == 1 ? power % stride == 0 : decades * 3 < kMostTicks - 1;
        if (wanted && tick >= start() && tick <= end()) ticks.push_back(tick);
      }
    }
    return ticks;
  }

 private:
  // Marks stay clear of the frame, and the axis spans at least a decade.
  double margin() const { return std::max((most_ - least_) * 0.06, (1.1 - (most_ - least_)) / 2); }
  double start() const { return least_ - margin(); }
  double end() const { return most_ + margin(); }

  double first_pixel_;
  double last_pixel_;
  double least_ = std::numeric_limits<double>::infinity();
  double most_ = -std::numeric_limits<double>::infinity();
};

std::string grid(const Axis& x, const Axis& y, std::string_view size_label) {
  std::string svg;
  for (const double tick : x.ticks()) {
    svg += fmt::format(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}">{4}</text>)",
                       x.pixel(tick), kFrameTop, kFrameBottom, kFrameBottom + 16, short_number(std::pow(10, tick)));
  }
  for (const double tick : y.ticks()) {
    svg +=
        fmt::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text class="time" x="{3}" y="{1:.1f}">{4}</text>)",
                    kFrameLeft, y.pixel(tick), kFrameRight, kFrameLeft - 6, short_duration(std::pow(10, tick)));
  }
  return svg + fmt::format(R"(<path class="frame" d="M{} {}V{}H{}"/><text x="{}" y="{}">{}</text>)", kFrameLeft,
                           kFrameTop, kFrameBottom, kFrameRight, (kFrameLeft + kFrameRight) / 2, kHeight - 6,
                           size_label);
}

std::string marks(const Axis& x, const Axis& y, const std::vector<Scatter::Point>& points, std::string_view route) {
  std::string svg = fmt::format(R"(<g class="marks {}">)", route);
  for (const auto& [size, seconds, calls] : points) {
    const double scale = std::min(1 + 0.15 * std::log10(calls), 1.8);
    svg += fmt::format(R"svg(<use href="#{}" transform="translate({:.1f} {:.1f})scale({:.2g})">)svg", route,
                       x.pixel(size), y.pixel(seconds), scale);
    svg += fmt::format("<title>{}, size {}, {}</title></use>\n", counted(calls, "call"),
                       short_number(std::pow(10, size)), short_duration(std::pow(10, seconds)));
  }
  return svg + "</g>";
}

std::string line(const Axis& x, const Axis& y, const std::vector<Scatter::Point>& points, std::string_view route) {
  if (points.empty()) return {};
  std::string path;
  for (const auto& [size, seconds, calls] : points)
    path += fmt::format("{:.1f} {:.1f} ", x.pixel(size), y.pixel(seconds));
  if (points.size() == 1) path += "m-14 0h28";  // A line through one point would be invisible.
  return fmt::format(R"(<path class="halo" d="M{0}"/><path class="predicted {1}" d="M{0}"/>)", path, route);
}

}  // namespace

std::string plot_svg(const Scatter& scatter) {
  Axis x(kFrameLeft, kFrameRight);
  Axis y(kFrameBottom, kFrameTop);
  for (const Series series : {Series::cpu, Series::gpu, Series::predicted_cpu, Series::predicted_gpu}) {
    for (const Scatter::Point& point : scatter.points(series)) {
      x.include(point.size);
      y.include(point.seconds);
    }
  }
  const auto cpu = scatter.points(Series::cpu);
  const auto gpu = scatter.points(Series::gpu);
  const std::string calls = marks(x, y, cpu, "cpu") + marks(x, y, gpu, "gpu");
  const std::string predictions = line(x, y, scatter.points(Series::predicted_cpu), "cpu") +
                                  line(x, y, scatter.points(Series::predicted_gpu), "gpu");
  // A line would hide a few marks, and many marks would hide a line.
  const bool crowded = cpu.size() + gpu.size() > kFewMarks;
  return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="Time against size">{}{}</svg>)", kWidth,
                     kHeight, grid(x, y, scatter.size_label()),
                     crowded ? calls + predictions : predictions + calls);
}

}  // namespace blastoff
