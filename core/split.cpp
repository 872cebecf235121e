#include "core/split.h"

#include <cmath>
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
  std::function<Task(Range)> part;
  // Where so large a share of the work ends, as a share of the length.
  std::function<double(double)> end_of = std::identity{};
};

// A square operand is needed whole, so the cuts run along its side. Otherwise the longer side is cut, which repeats
// the smaller operand.
Axis axis_of(const Update& update) {
  const HostMatrix& c = update.c;
  if (update.b.is_structured() || (update.is_general() && c.rows > c.cols))
    return {c.rows, kLinesPerUnit, [&](Range rows) { return update.restricted_to({rows, {0, c.cols}}); }};
  if (!c.is_structured())
    return {c.cols, kLinesPerUnit, [&](Range cols) { return update.restricted_to({{0, c.rows}, cols}); }};
  return {c.cols, kLinesPerUnit,
          [&](Range cols) {
            return update.restricted_to({c.col_block(cols).stored_part().rows, cols});
          },
          [&](double share) { return c.lower ? 1 - std::sqrt(1 - share) : std::sqrt(share); }};
}

Axis axis_of(const Solve& solve) {
  return {solve.b.cols, kLinesPerUnit, [&](Range cols) {
            return Solve{solve.alpha, solve.a, solve.b.col_block(cols)};
          }};
}

// Every group is cut in the same proportions.
Axis axis_of(const Batches& batches) {
  const Index most =
      std::ranges::max(batches, {}, [](const Batch& batch) { return batch.products.size; }).products.size;
  return {most, 1, [&batches, most](Range range) {
            Batches part;
            for (Batch batch : batches) {
              const auto place = [&](Index at) {
                const double share = static_cast<double>(at) / static_cast<double>(most);
                return batch.products.begin + std::llround(share * static_cast<double>(batch.products.size));
              };
              batch.products = Range::between(place(range.begin), place(range.end()));
              if (batch.products.size > 0) part.push_back(batch);
            }
            return part;
          }};
}

Axis axis_of(const Task& task) {
  if (const auto* update = std::get_if<Update>(&task)) return axis_of(*update);
  if (const auto* solve = std::get_if<Solve>(&task)) return axis_of(*solve);
  return axis_of(std::get<Batches>(task));
}

}  // namespace

bool can_split(const Task& task) {
  return std::holds_alternative<Update>(task) || std::holds_alternative<Solve>(task) ||
         std::holds_alternative<Batches>(task);
}

std::vector<Part> split_task(const Task& task, const std::vector<double>& weights) {
  const Axis axis = axis_of(task);
  std::vector<double> sums(weights.size());
  std::partial_sum(weights.begin(), weights.end(), sums.begin());
  std::vector<Part> parts;
  Index begin = 0;
  double share_before = 0;
  for (std::size_t worker = 0; worker < weights.size() && begin < axis.length; ++worker) {
    double share = sums[worker] / sums.back();
    const double units = static_cast<double>(divide_up(axis.length, axis.unit));
    const Index end = std::min<Index>(axis.length, std::llround(axis.end_of(share) * units) * axis.unit);
    if (end == begin) continue;
    if (end == axis.length) share = 1;
    const Range range = Range::between(std::exchange(begin, end), end);
    parts.push_back({worker, share - share_before, range.size == axis.length ? task : axis.part(range)});
    share_before = share;
  }
  return parts;
}

}  // namespace blastoff
