#include "steps/divide_and_conquer/bisection.h"

#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <span>

namespace blastoff {
namespace {

// A double's place among the normal numbers, counted from zero. Halving a range of ordinals halves the range of
// exponents first, so even a value that is 300 orders of magnitude out takes only 63 steps.
using Ordinal = std::int64_t;
constexpr Ordinal kSubnormals = std::bit_cast<Ordinal>(DBL_MIN) - 1;

Ordinal ordinal_of(double number) {
  const Ordinal size = std::max<Ordinal>(0, std::bit_cast<Ordinal>(std::abs(number)) - kSubnormals);
  return number < 0 ? -size : size;
}

double number_at(Ordinal ordinal) {
  const double size = ordinal == 0 ? 0 : std::bit_cast<double>(std::abs(ordinal) + kSubnormals);
  return ordinal < 0 ? -size : size;
}

// A count is a chain of dependent divisions, so this many counts run side by side.
constexpr std::size_t kCountsAtOnce = 16;
using Lanes = std::array<double, kCountsAtOnce>;

// Counts the eigenvalues below a shift, as the negative pivots of T - shift * I. The singular values of a
// bidiagonal matrix are the upper half of the eigenvalues of a T that has a zero diagonal and the bidiagonal's
// elements beside it (Golub and Kahan).
class SturmCounter {
 public:
  explicit SturmCounter(const TwoDiagonals& matrix) {
    double largest = DBL_MIN;
    for (Index i = 0; i < std::ssize(matrix.main); ++i) {
      const double main = matrix.main.data()[i];
      rows_.push_back({matrix.is_bidiagonal ? 0 : main, matrix.before(i)});
      if (matrix.is_bidiagonal) rows_.push_back({0, main});
      largest = std::max({largest, std::abs(main), std::abs(matrix.before(i))});
    }
    exponent_ = std::ilogb(largest) + 3;
    for (Row& row : rows_) row = {std::ldexp(row.main, -exponent_), std::ldexp(row.before, -exponent_)};
  }

  Index order() const { return std::ssize(rows_); }
  // T has been divided by 2^exponent, which leaves its eigenvalues in (-1, 1).
  int exponent() const { return exponent_; }

  Lanes count_below(const Lanes& shifts) const {
    Lanes pivots;
    pivots.fill(1);
    Lanes counts{};
    for (const Row row : rows_) {
#pragma omp simd
      for (std::size_t lane = 0; lane < kCountsAtOnce; ++lane) {
        // d(i) = (T(i, i) - shift) - T(i - 1, i)^2 / d(i - 1)
        const double pivot = (row.main - shifts[lane]) - row.before * (row.before / pivots[lane]);
        pivots[lane] = pivot + std::copysign(DBL_MIN, pivot);  // The next division then cannot overflow.
        counts[lane] += 0.5 - std::copysign(0.5, pivot);
      }
    }
    return counts;
  }

 private:
  struct Row {
    double main;
    double before;
  };

  std::vector<Row> rows_;
  int exponent_;
};

// The search for one value. The search tries both sides of the estimate, ever further out, and then bisects.
struct Search {
  double* value;
  Index rank;  // How many eigenvalues of T are below the value.
  Ordinal estimate;
  Ordinal reach;
  Ordinal low = ordinal_of(-1);
  Ordinal high = ordinal_of(1);

  Ordinal middle() const { return low + (high - low) / 2; }
  Ordinal next_shift() const {
    for (const Ordinal shift : {estimate - reach, estimate + reach}) {
      if (low < shift && shift < high) return shift;
    }
    return middle();
  }
  void narrow(Ordinal shift, double count_below) {
    constexpr Ordinal kGrowth = 16;
    Ordinal& bound = count_below <= static_cast<double>(rank) ? low : high;
    bound = shift;
    const bool is_out_of_reach = high <= estimate - reach || low >= estimate + reach;
    if (is_out_of_reach && reach < ordinal_of(1) / kGrowth) reach *= kGrowth;
  }
};

// Each value ends within `tolerance` of where the Sturm counts put it.
void run_searches(const SturmCounter& counter, std::vector<Search> searches, Ordinal tolerance) {
  const auto is_over = [tolerance](const Search& search) { return search.high - search.low <= 2 * tolerance; };
  while (!searches.empty()) {
    const std::span batch = std::span(searches).last(std::min(searches.size(), kCountsAtOnce));
    Lanes shifts;
    shifts.fill(1);
    std::ranges::transform(batch, shifts.begin(),
                           [](const Search& search) { return number_at(search.next_shift()); });
    const Lanes counts = counter.count_below(shifts);
    for (std::size_t lane = 0; lane < batch.size(); ++lane) {
      Search& search = batch[lane];
      search.narrow(search.next_shift(), counts[lane]);
      // An estimate that passes is kept, because it may be exact.
      if (is_over(search) && (search.estimate < search.low || search.estimate > search.high))
        *search.value = std::ldexp(number_at(search.middle()), counter.exponent());
    }
    std::erase_if(searches, is_over);
  }
}

}  // namespace

std::vector<double> refine_values(const TwoDiagonals& matrix, std::vector<double> estimates, Precision precision,
                                  const ShareOut& share_out) {
  const SturmCounter counter(matrix);
  const Ordinal tolerance = is_double(precision) ? 8 : Ordinal{1} << (DBL_MANT_DIG - FLT_MANT_DIG);
  share_out(std::ssize(estimates), [&](Range some) {
    std::vector<Search> searches;
    for (Index i = some.begin; i < some.end(); ++i) {
      double& value = estimates.data()[i];
      const Index rank = matrix.is_bidiagonal ? counter.order() - 1 - i : i;
      Search& search = searches.emplace_back(
          Search{&value, rank, ordinal_of(std::ldexp(value, -counter.exponent())), tolerance});
      if (matrix.is_bidiagonal) search.low = 0;
    }
    run_searches(counter, std::move(searches), tolerance);
  });
  // Values that are within the tolerance of each other may have crossed.
  std::ranges::sort(estimates, {}, [&](double value) { return matrix.is_bidiagonal ? -value : value; });
  return estimates;
}

}  // namespace blastoff
