#include "gpu_kernels/panel/bunch_kaufman_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

ProgramText bunch_kaufman_program(const DeviceInfo& device, Precision precision) {
  ProgramText text = strip_program(device, precision,
                                   {embedded::pivots_cl, embedded::pivot_blocks_cl, embedded::bunch_kaufman_cl});
  // A work-item has one row, so small work-groups spread a column over more compute units.
  text.threads = std::min<Index>(text.threads, 128);
  return text.define("PANEL_WIDTH", BunchKaufmanKernels::kPanelWidth);
}

// The kernels' Step.
std::array<cl_int, 6> pivoting_step(const DeviceMatrix& m, Index step, Index slot, Index bidders) {
  return {as_int(m.rows),
          m.lower ? 1 : -1,
          cl_int{m.form == Form::hermitian},
          as_int(m.lower ? step : m.rows - 1 - step),
          as_int(slot),
          as_int(bidders)};
}

// A block of D in the known answer. Its last row was interchanged with `rival`.
struct KnownPivot {
  Range cols;
  Index rival;

  Index interchanged(Index i) const { return i == rival ? cols.end() - 1 : i == cols.end() - 1 ? rival : i; }
  TestMatrix interchanged(const TestMatrix& a) const {
    return {a.rows, a.cols, [&](Index row, Index col) { return a(interchanged(row), interchanged(col)); }};
  }
  // The matrix before this pivot's step, from the matrix after it.
  TestMatrix undone(const TestMatrix& after, const TestMatrix& factors) const {
    const TestMatrix l(after.rows, cols.size, [&](Index row, Index col) {
      return row >= cols.end() ? factors(row, cols.begin + col) : Scalar(row == cols.begin + col ? 1 : 0);
    });
    const TestMatrix d(cols.size, cols.size, [&](Index row, Index col) {
      return factors(cols.begin + std::max(row, col), cols.begin + std::min(row, col));
    });
    const TestMatrix update = l * d * l.adjoint();
    return interchanged(
        {after.rows, after.cols, [&](Index row, Index col) { return after(row, col) + update(row, col); }});
  }
};

}  // namespace

BunchKaufmanKernels::Arrays BunchKaufmanKernels::Arrays::for_order(Precision precision, Index order) {
  return {.factors = gapless({}, precision, order, order),
          .panels = gapless({}, precision, order, 2 * kPanelWidth),
          .columns = gapless({}, precision, order, 3),
          .moves = words_at({}, 2 * order),
          .pivots = words_at({}, order + kStatusWords),
          .notes = words_at({}, 4 + 6 * order)};
}

BunchKaufmanKernels::BunchKaufmanKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, bunch_kaufman_program(device.info, precision), cache_dir) {
  check_known_answer(device, precision);
}

Index BunchKaufmanKernels::groups_from(const DeviceMatrix& m, Index step) const {
  return divide_up(std::max<Index>(1, m.rows - step), program_.threads);
}

void BunchKaufmanKernels::factor_panel(const Stream& stream, const DeviceMatrix& m, const Arrays& arrays,
                                       Range steps) {
  const auto& [factors, panels, columns, moves, pivots, notes] = arrays;
  Index bidders = 0;
  for (Index slot = 0; slot <= steps.size; ++slot) {
    const Index step = steps.begin + slot;
    const bool is_last = slot == steps.size;
    own_column_.launch(slot == 0 ? stream : stream.in_order(), {groups_from(m, step)},
                       pivoting_step(m, step, slot, bidders), cl_int{is_last}, m.origin.buffer,
                       panels.origin.buffer, columns.origin.buffer, moves.origin.buffer, pivots.origin.buffer,
                       notes.origin.buffer, factors.origin.buffer);
    if (is_last) break;
    bidders = groups_from(m, step);
    rival_column_.launch(stream.in_order(), {bidders}, pivoting_step(m, step, slot, bidders), m.origin.buffer,
                         panels.origin.buffer, columns.origin.buffer, moves.origin.buffer, pivots.origin.buffer,
                         notes.origin.buffer);
  }
}

void BunchKaufmanKernels::move_rows(const Stream& stream, const DeviceMatrix& m, const Arrays& arrays,
                                    Range steps) {
  move_rows_.launch(stream, {groups_from(m, steps.end()), steps.size + 1}, pivoting_step(m, steps.end(), 0, 0),
                    m.origin.buffer, arrays.moves.origin.buffer, arrays.pivots.origin.buffer);
}

// One short panel with each kind of pivot. Two rivals are beyond the first work-group, and the last pivot takes a
// column beyond the panel. All the arithmetic is exact.
void BunchKaufmanKernels::check_known_answer(const Device& device, Precision precision) {
  constexpr Range kSteps{0, 5};
  constexpr Index kFactored = kSteps.size + 1;
  const Index n = program_.threads + kTestOrder;
  const std::array<KnownPivot, 4> known{{{{0, 1}, n - 1}, {{1, 2}, n - 2}, {{3, 1}, 3}, {{4, 2}, 9}}};
  TestBench bench(device, precision);
  const TestMatrix multipliers = bench.lower_factor(n);
  const TestMatrix factors(n, kFactored, [&](Index row, Index col) -> Scalar {
    // The first pivot is so large that the column which gives way to it has its largest element there.
    if (col == 0) return row == 0 ? 256 : row == n - 1 ? 0.25 : multipliers(row, col) / 2.0;
    if (row == col) return col == 3 ? -1 : 0;
    return row == col + 1 && (col == 1 || col == 4) ? 1 : multipliers(row, col);
  });
  TestMatrix a(n, n, [](Index row, Index col) { return row == col && row >= kFactored ? 1 : 0; });
  std::for_each(known.rbegin(), known.rend(), [&](const KnownPivot& pivot) { a = pivot.undone(a, factors); });

  const DeviceMatrix m = bench.upload(a).with_form(Form::hermitian, true);
  Arrays arrays = Arrays::for_order(precision, n);
  for (DeviceMatrix* array : arrays.all()) array->origin = bench.zeros(array->bytes());
  factor_panel(bench.stream(), m, arrays, kSteps);
  require_equal(bench.download(arrays.factors), factors);

  move_rows(bench.stream(), m, arrays, kSteps);
  for (const KnownPivot& pivot : known) a = pivot.interchanged(a);
  const TestMatrix moved = bench.download(m);
  for (Index col = kFactored; col < n; ++col) {
    for (Index row = col; row < n; ++row) require_equal(moved(row, col), a(row, col), 0);
  }
}

}  // namespace blastoff
