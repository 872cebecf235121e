// One routine's times against sizes, on a logarithmic grid that gets coarser whenever too many cells are in use.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "report/call_size.h"

namespace blastoff {

class Scatter {
 public:
  enum class Series : std::uint8_t { cpu, gpu, predicted_cpu, predicted_gpu };

  // The mean of a cell's calls, so that a call alone in its cell is drawn exactly. Both are decimal logarithms.
  struct Point {
    double size = 0;
    double seconds = 0;
    Index calls = 0;
  };

  explicit Scatter(std::string_view routine) : scale_(routine) {}

  // False if the call has no size to plot.
  bool add(const LoggedCall& call);

  // By size. A prediction has one point for each column of the grid.
  std::vector<Point> points(Series series) const;
  bool empty() const { return sums_.empty(); }
  // Whether a call was too short for the log to show its time.
  bool has_rounded_times() const { return has_rounded_times_; }
  std::string_view size_label() const { return scale_.label(); }

 private:
  using Cell = std::tuple<Series, unsigned, unsigned>;  // With its column and row.

  void add(Series series, double log_size, double seconds);
  void coarsen();

  SizeScale scale_;
  std::map<Cell, Point> sums_;
  unsigned halvings_ = 0;
  bool has_rounded_times_ = false;
};

}  // namespace blastoff
