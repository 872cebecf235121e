#include "routines/nonsymmetric/balancing.h"

#include <cmath>

#include "core/declined.h"
#include "routines/lapack/ordering.h"

namespace blastoff::nonsymmetric {
namespace {

// Rows that are neighbours share their cache lines, so one thread takes this many.
constexpr Index kLinesTogether = 32;

void for_each_place(CopyPool& pool, Range places, const std::function<void(Index)>& visit) {
  std::vector<Block> pieces;
  for (const Range part : split(places.size, kLinesTogether))
    pieces.push_back({{places.begin + part.begin, part.size}, {}});
  pool.run(std::move(pieces), [&](const Block& piece) {
    for (Index place = piece.rows.begin; place < piece.rows.end(); ++place) visit(place);
  });
}

}  // namespace

Balancing::Balancing(const HostMatrix& matrix)
    : a_(matrix),
      active_{0, matrix.rows},
      order_(identity_permutation(matrix.rows)),
      is_active_(order_.size(), true),
      exchanged_with_(order_),
      exponents_(order_.size()),
      scales_(order_.size(), 1) {}

// A row's witness is its first active element off the diagonal that is not zero. Witnesses only move on, so all the
// searches together read A at most once, and those in a dense A end at once.
bool Balancing::is_isolated(const HostMatrix& view, Index place, std::vector<Index>& witnesses) const {
  const Index row = order_.data()[place];
  Index& col = witnesses.data()[row];
  while (col < view.cols && (col == row || !is_active_[static_cast<std::size_t>(col)] ||
                             load_scalar(view.precision, view.at(row, col)) == 0.0))
    ++col;
  return col == view.cols;
}

// `end_place` is the first or the last that is active, and stops being so.
void Balancing::exchange(Index place, Index end_place) {
  is_active_[static_cast<std::size_t>(order_.data()[place])] = false;
  std::swap(order_.data()[place], order_.data()[end_place]);
  exchanged_with_.data()[end_place] = static_cast<std::int32_t>(place);
  active_ = {active_.begin + (end_place == active_.begin ? 1 : 0), active_.size - 1};
}

// The searches go in LAPACK's order, so that geevx gives its `ilo`, `ihi` and `scale`.
void Balancing::isolate_eigenvalues() {
  std::vector<Index> witnesses(order_.size());
  for (Index place = active_.end() - 1; place >= 0 && active_.size > 1; --place) {
    if (!is_isolated(a_, place, witnesses)) continue;
    exchange(place, active_.end() - 1);
    place = active_.end();
  }
  std::ranges::fill(witnesses, 0);
  for (Index place = 0; place < active_.end() && active_.size > 1; ++place) {
    if (!is_isolated(a_.transpose(), place, witnesses)) continue;
    exchange(place, active_.begin);
    place = active_.begin - 1;
  }
}

double Balancing::norm_of_line(Index place, bool is_row) const {
  const HostMatrix view = is_row ? a_.transpose() : a_;
  const auto norm_times = [&]<class T>(double factor, T) {
    const T* line = reinterpret_cast<const T*>(view.at(0, order_.data()[place]));
    const Index stride = view.row_stride();
    const double own = scales_.data()[place];
    double squares = 0;
    for (Index i = active_.begin; i < active_.end(); ++i) {
      const double ratio = is_row ? scales_.data()[i] / own : own / scales_.data()[i];
      squares += std::norm(Scalar(line[order_.data()[i] * stride]) * ratio * factor);
    }
    return std::sqrt(squares) / factor;
  };
  // The squares of a line that is this small may have underflowed.
  constexpr double kTiny = 0x1p-480;
  const double norm = with_element_type(a_.precision, std::bind_front(norm_times, 1.0));
  return norm > kTiny ? norm : with_element_type(a_.precision, std::bind_front(norm_times, 0x1p600));
}

// By how much the exponent should change. A step that gains under a twentieth is not taken.
int Balancing::better_exponent(Index place) const {
  double of_column = norm_of_line(place, false);
  double of_row = norm_of_line(place, true);
  const double before = of_column + of_row;
  if (of_column == 0 || of_row == 0) return 0;
  int change = 0;
  for (; of_column < of_row / 2; ++change) std::tie(of_column, of_row) = std::pair(of_column * 2, of_row / 2);
  for (; of_column / 2 >= of_row; --change) std::tie(of_column, of_row) = std::pair(of_column / 2, of_row * 2);
  return of_column + of_row < 0.95 * before ? change : 0;
}

// Each step depends on the one before. But most matrices need none, and the threads can find that out together.
void Balancing::equalize_norms(CopyPool& pool) {
  const int most_exponent = is_double(a_.precision) ? 500 : 60;
  std::atomic<bool> needs_a_step = false;
  for_each_place(pool, active_, [&](Index place) {
    if (!needs_a_step && better_exponent(place) != 0) needs_a_step = true;
  });
  while (needs_a_step.exchange(false)) {
    for (Index place = active_.begin; place < active_.end(); ++place) {
      const int change = better_exponent(place);
      if (change == 0) continue;
      needs_a_step = true;
      const std::int32_t exponent = exponents_.data()[place] += change;
      if (std::abs(exponent) > most_exponent) throw Declined(kTooBadlyScaled);
      scales_.data()[place] = std::ldexp(1.0, exponent);
    }
  }
}

double Balancing::lapacks_scale(Index place) const {
  const bool is_active = place >= active_.begin && place < active_.end();
  return is_active ? scales_.data()[place] : exchanged_with_.data()[place] + 1;
}

double Balancing::one_norm(CopyPool& pool) const {
  std::vector<double> sums(order_.size());
  for_each_place(pool, {0, a_.cols}, [&](Index col) {
    double sum = 0;
    for (Index row = 0; row < a_.rows; ++row) {
      const Scalar element = load_scalar(a_.precision, a_.at(order_.data()[row], order_.data()[col]));
      const double modulus = is_complex(a_.precision) ? std::abs(element) : std::abs(element.real());
      sum += modulus * (scales_.data()[col] / scales_.data()[row]);
    }
    sums.data()[col] = sum;
  });
  return std::ranges::max(sums);
}

}  // namespace blastoff::nonsymmetric
