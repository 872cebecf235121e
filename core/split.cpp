#include "core/split.h"

#include <functional>
#include <numeric>

namespace blastoff {
namespace {

// Cuts fall on whole cache lines and half tiles.
constexpr Index kLinesPerUnit = 64;

// The output as a run of lines or products.
struct Axis {
  Index length;
  Index unit;
  std::function<Level3Task(Range)> part;
  // Only ratios matter, so work may be counted in any unit.
  std::function<double(Index)> work_before = [](Index end) { return static_cast<double>(end); };
};

// A square operand is needed whole, so the cuts run along its side. Otherwise the longer side is cut, which repeats
// the smaller operand.
Axis axis_of(const Update& update) {
  const HostMatrix& c = update.c;
  if (update.b.is_structured() || (update.is_general() && c.rows > c.cols))
    return {c.rows, kLinesPerUnit, [&](Range rows) { return update.restricted_to({rows, {0, c.cols}}); }};
  const auto part = [&](Range cols) { return update.restricted_to({c.col_block(cols).stored_part().rows, cols}); };
  if (!c.is_structured()) return {c.cols, kLinesPerUnit, part};
  // A triangle, or the trapezoid that an earlier cut left.
  return {c.cols, kLinesPerUnit, part, [&](Index end) {
            const Index twice_mean_height = c.lower ? 2 * c.rows - end : 2 * (c.rows - c.cols) + end;
            return static_cast<double>(end) * static_cast<double>(twice_mean_height);
          }};
}

Axis axis_of(const Solve& solve) {
  return {solve.b.cols, kLinesPerUnit,
          [&](Range cols) { return Solve{solve.alpha, solve.a, solve.b.col_block(cols)}; }};
}

// `wanted` numbers the products of all the batches in one sequence.
Batches products_of(const Batches& batches, Range wanted) {
  Batches part;
  Index first = 0;
  for (Batch batch : batches) {
    const Range own =
        Range::between(std::max(first, wanted.begin), std::min(first + batch.products.size, wanted.end()));
    const Index skipped = own.begin - first;
    first += batch.products.size;
    batch.products = {batch.products.begin + skipped, own.size};
    if (own.size > 0) part.push_back(batch);
  }
  return part;
}

Axis axis_of(const Batches& batches) {
  Index count = 0;
  for (const Batch& batch : batches) count += batch.products.size;
  return {count, 1, [&](Range range) { return products_of(batches, range); },
          [&](Index end) {
            double work = 0;
            for (auto batch = batches.begin(); end > 0; ++batch) {
              work += batch->pattern.work() * static_cast<double>(std::min(end, batch->products.size));
              end -= batch->products.size;
            }
            return work;
          }};
}

// The cut that has as near as can be to `work` before it.
Index cut_at(const Axis& axis, double work) {
  const auto place = [&](Index units) { return std::min(axis.length, units * axis.unit); };
  Index low = 0;
  Index high = divide_up(axis.length, axis.unit);
  while (high - low > 1) {
    const Index middle = (low + high) / 2;
    (axis.work_before(place(middle)) <= work ? low : high) = middle;
  }
  return place(work - axis.work_before(place(low)) < axis.work_before(place(high)) - work ? low : high);
}

}  // namespace

std::vector<Part> split_task(const Level3Task& task, const std::vector<double>& weights) {
  const Axis axis = std::visit([](const auto& whole) { return axis_of(whole); }, task);
  std::vector<double> sums(weights.size());
  std::partial_sum(weights.begin(), weights.end(), sums.begin());
  const double all_work = axis.work_before(axis.length);
  std::vector<Part> parts;
  Index begin = 0;
  for (std::size_t worker = 0; worker < weights.size() && begin < axis.length; ++worker) {
    const Index end =
        sums[worker] == sums.back() ? axis.length : cut_at(axis, all_work * sums[worker] / sums.back());
    if (end <= begin) continue;
    parts.push_back({worker, (axis.work_before(end) - axis.work_before(begin)) / all_work,
                     end - begin == axis.length ? task : axis.part(Range::between(begin, end))});
    begin = end;
  }
  return parts;
}

}  // namespace blastoff
