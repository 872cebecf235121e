// A routine's times against sizes, on a logarithmic grid that gets coarser whenever too many cells are in use.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "log/record.h"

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

  explicit Scatter(std::string_view routine);

  // The work must be positive. The call is drawn at the size of the square call with the same work.
  void add(const CallRecord& call, double work);

  // By size. A prediction has one point for each column of the grid.
  std::vector<Point> points(Series series) const;
  std::string_view size_label() const;

 private:
  using Cell = std::tuple<Series, unsigned, unsigned>;  // With its column and row.

  void add(Series series, double log_size, double seconds);
  void coarsen();

  int work_exponent_;
  std::map<Cell, Point> sums_;
  unsigned halvings_ = 0;
};

// The calls of the logs, as the page draws them.
struct Scatters {
  std::map<std::string, Scatter, std::less<>> by_routine;
  Index calls_with_no_work = 0;
  Index calls_of_unknown_work = 0;
  bool has_rounded_times = false;  // Whether a call was too short for the log to show its time.
  bool has_dry_run = false;

  void add(const CallRecord& call);
};

}  // namespace blastoff
