#include "steps/schur/small_schur.h"

namespace blastoff {
namespace {

constexpr int kMostSweepsForOneValue = 300;
constexpr int kSweepsBetweenExceptions = 10;

// I - tau v v^H, as LAPACK's larfg makes it.
template <class T, std::size_t Size>
struct HostReflector {
  // Overwrites x with v.
  explicit HostReflector(std::span<T, Size> x) : v(x), beta(x[0]) {
    double scale = 0;
    for (const T element : x.subspan(1)) scale = std::max(scale, size_of(element));
    if (scale == 0) return;
    scale = std::max(scale, size_of(x[0]));
    double squares = 0;
    for (T& element : x) squares += std::norm(element /= scale);
    const double length = -std::copysign(std::sqrt(squares), std::real(x[0]));
    tau = (length - x[0]) / length;
    beta = length * scale;
    const T factor = 1.0 / (x[0] - length);
    for (T& element : x) element *= factor;
  }

  // For `count` lines of a matrix: x = H^H x for columns, and x = x H for rows.
  template <bool kToRows>
  void apply(T* first, Index ld, Index count) const {
    const auto in_order = [](T element) { return kToRows ? element : conjugate_of(element); };
    const Index along = kToRows ? ld : 1;
    const Index length = std::ssize(v);
    const T* own = v.data();
#pragma omp simd
    for (Index line = 0; line < count; ++line) {
      T* x = first + line * (kToRows ? 1 : ld);
      T weight = x[0];
      for (Index i = 1; i < length; ++i) weight += in_order(own[i]) * x[i * along];
      weight *= in_order(tau);
      x[0] -= weight;
      for (Index i = 1; i < length; ++i) x[i * along] -= weight * conjugate_of(in_order(own[i]));
    }
  }

  std::span<T, Size> v;  // Its first element counts as 1.
  T beta;
  T tau = 0;
};

// The roots of z^2 - 2 p z - b c are p +- sqrt(p^2 + b c). Returns the larger, with no square that could overflow.
Scalar larger_root(Scalar p, Scalar b, Scalar c) {
  const double scale = std::max(size_of(p), std::sqrt(size_of(b)) * std::sqrt(size_of(c)));
  if (scale == 0) return 0;
  const auto [less, more] = std::minmax({b, c}, [](Scalar x, Scalar y) { return size_of(x) < size_of(y); });
  const Scalar root = scale * std::sqrt((p / scale) * (p / scale) + more * (less / scale) / scale);
  return (std::conj(p) * root).real() >= 0 ? p + root : p - root;
}

// x = inverse(A) x, for a column-major A of order 4 at most. A pivot under `least` is raised to that.
template <class T>
void solve_small(std::array<std::array<T, 4>, 4>& a, std::array<T, 4>& x, std::size_t order, double least) {
  for (std::size_t j = 0; j < order; ++j) {
    std::size_t pivot = j;
    for (std::size_t i = j; i < order; ++i) pivot = size_of(a[j][i]) > size_of(a[j][pivot]) ? i : pivot;
    for (std::size_t col = j; col < order; ++col) std::swap(a[col][j], a[col][pivot]);
    std::swap(x[j], x[pivot]);
    if (size_of(a[j][j]) < least) a[j][j] = least;
    for (std::size_t i = j + 1; i < order; ++i) {
      const T multiplier = a[j][i] / a[j][j];
      for (std::size_t col = j + 1; col < order; ++col) a[col][i] -= multiplier * a[col][j];
      x[i] -= multiplier * x[j];
    }
  }
  for (std::size_t j = order; j-- > 0;) {
    x[j] /= a[j][j];
    for (std::size_t i = 0; i < j; ++i) x[i] -= a[j][i] * x[j];
  }
}

// Two diagonal blocks side by side, [A11 A12; 0 A22], by columns.
template <class T>
struct BlockPair {
  double largest_in(std::size_t first_row, std::size_t end_row, std::size_t first_col, std::size_t end_col) const {
    double largest = 0;
    for (std::size_t col = first_col; col < end_col; ++col) {
      for (std::size_t row = first_row; row < end_row; ++row) {
        if (!(size_of(a[col][row]) <= largest))
          largest = std::isnan(size_of(a[col][row])) ? HUGE_VAL : size_of(a[col][row]);
      }
    }
    return largest;
  }

  // Columns that span the invariant subspace of A22's eigenvalues: [-X; I], where A11 X - X A22 = A12.
  std::array<std::array<T, 4>, 2> subspace_of_lower() const {
    if (upper + lower == 2) return {{{a[1][0], a[1][1] - a[0][0]}}};
    std::array<std::array<T, 4>, 4> system{};
    std::array<T, 4> x{};
    for (std::size_t col = 0; col < lower; ++col) {
      for (std::size_t row = 0; row < upper; ++row) {
        const std::size_t equation = row + col * upper;
        x[equation] = a[upper + col][row];
        for (std::size_t i = 0; i < upper; ++i) system[i + col * upper][equation] += a[i][row];
        for (std::size_t i = 0; i < lower; ++i) system[row + i * upper][equation] -= a[upper + col][upper + i];
      }
    }
    const double size =
        std::max(largest_in(0, upper, 0, upper), largest_in(upper, upper + lower, upper, upper + lower));
    solve_small(system, x, upper * lower, std::max(DBL_EPSILON * size, DBL_MIN));
    std::array<std::array<T, 4>, 2> basis{};
    for (std::size_t col = 0; col < lower; ++col) {
      for (std::size_t row = 0; row < upper; ++row) basis[col][row] = -x[row + col * upper];
      basis[col][upper + col] = 1;
    }
    return basis;
  }

  std::size_t upper;  // The orders of A11 and A22.
  std::size_t lower;
  std::array<std::array<T, 4>, 4> a{};
};

}  // namespace

template <class T>
SmallSchur<T>::SmallSchur(const HostMatrix& hessenberg)
    : precision_(hessenberg.precision),
      order_(hessenberg.rows),
      m_(static_cast<std::size_t>(order_ * order_)),
      v_(m_.size()) {
  for (Index col = 0; col < order_; ++col) {
    for (Index row = 0; row < std::min(col + 2, order_); ++row)
      at(row, col) = scalar_as<T>(load_scalar(precision_, hessenberg.at(row, col)));
    v_.data()[col + col * order_] = 1;
  }
}

template <class T>
template <std::size_t Size>
T SmallSchur<T>::reflect(std::span<T, Size> x, Index first, Index first_col, Index end_row) {
  const HostReflector<T, Size> reflector(x);
  if (reflector.tau == 0.0) return reflector.beta;
  reflector.template apply<false>(&at(first, first_col), order_, order_ - first_col);
  reflector.template apply<true>(&at(0, first), order_, end_row);
  reflector.template apply<true>(v_.data() + first * order_, order_, order_);
  return reflector.beta;
}

template <class T>
bool SmallSchur<T>::reduce_to_schur_form() {
  int sweeps = 0;
  for (Index end = order_; end > 0;) {
    const Range active = last_unreduced(*this, {0, end}, precision_);
    if (active.begin > 0) at(active.begin, active.begin - 1) = 0;
    if (active.size <= 2) {
      if (active.size == 2) standardize(active.begin);
      end = active.begin;
      sweeps = 0;
    } else if (++sweeps > kMostSweepsForOneValue) {
      return false;
    } else if (sweeps % kSweepsBetweenExceptions == 0) {
      // A matrix may stall at either end.
      sweep(active,
            exceptional_shifts(*this, sweeps % (2 * kSweepsBetweenExceptions) == 0 ? end - 1 : active.begin + 2));
    } else {
      sweep(active, trailing_shifts(end - 2));
    }
  }
  return true;
}

// Of two real eigenvalues, the one nearer to the last element serves twice.
template <class T>
ShiftPair SmallSchur<T>::trailing_shifts(Index row) const {
  const SmallSchur& h = *this;
  const Scalar root = larger_root((h(row, row) - h(row + 1, row + 1)) / 2.0, h(row, row + 1), h(row + 1, row));
  const Scalar farther = h(row + 1, row + 1) + root;
  if (!is_complex_type<T> && root.imag() != 0) return {farther, std::conj(farther)};
  const Scalar nearer = h(row + 1, row + 1) - (root != 0.0 ? h(row, row + 1) / root * h(row + 1, row) : 0.0);
  return {is_complex_type<T> ? farther : nearer, nearer};
}

// Francis's double step.
template <class T>
void SmallSchur<T>::sweep(Range active, const ShiftPair& shifts) {
  const Index top = active.begin;
  const Scalar from_one = at(top, top) - shifts[0];
  const Scalar from_other = at(top, top) - shifts[1];
  const double scale = size_of(from_other) + size_of(at(top + 1, top));
  const T below = at(top + 1, top) / scale;
  std::array<T, 3> x{scalar_as<T>(from_one * (from_other / scale)) + at(top, top + 1) * below,
                     below * scalar_as<T>(from_one + (at(top + 1, top + 1) - shifts[1])),
                     below * at(top + 2, top + 1)};
  reflect(std::span(x), top, top, std::min(top + 4, active.end()));

  for (Index row = top + 1; row + 1 < active.end(); ++row) {
    const Index length = std::min<Index>(3, active.end() - row);
    T* bulge = &at(row, row - 1);
    std::copy_n(bulge, length, x.begin());
    std::fill_n(bulge, length, T{});
    *bulge = length == 3 ? reflect(std::span(x), row, row, std::min(row + 4, active.end()))
                         : reflect(std::span(x).template first<2>(), row, row, active.end());
  }
}

template <class T>
void SmallSchur<T>::standardize(Index row) {
  if constexpr (!is_complex_type<T>) {
    if (larger_root((at(row, row) - at(row + 1, row + 1)) / 2, at(row, row + 1), at(row + 1, row)).imag() != 0) {
      equalize_diagonal(row);
      // The block must keep both elements when it is rounded to the matrix's precision.
      for (T* beside : {&at(row, row + 1), &at(row + 1, row)})
        *beside = std::abs(*beside) < least_normal(precision_) ? 0 : *beside;
      const auto [less, more] = std::minmax({at(row, row + 1), at(row + 1, row)});
      if (less < 0 && more > 0) return;
    }
  }
  triangularize(row);
}

// A rotation by t does it, where tan(2 t) = -(a - d) / (b + c).
template <class T>
void SmallSchur<T>::equalize_diagonal(Index row) {
  const double difference = std::real(at(row, row) - at(row + 1, row + 1));
  if (difference == 0) return;
  const double sum = std::real(at(row, row + 1) + at(row + 1, row));
  std::array<T, 2> direction{std::abs(sum) + std::hypot(sum, difference), sum >= 0 ? -difference : difference};
  reflect(std::span(direction), row, row, row + 2);
  at(row, row) = at(row + 1, row + 1) = (at(row, row) + at(row + 1, row + 1)) / 2.0;
}

// The eigenvalues are d + root and d - b c / root, and the first has the vector (root, c).
template <class T>
void SmallSchur<T>::triangularize(Index row) {
  const T b = at(row, row + 1);
  const T c = at(row + 1, row);
  const T d = at(row + 1, row + 1);
  if (c == 0.0) return;
  const T root = scalar_as<T>(larger_root((at(row, row) - d) / 2.0, b, c));
  std::array<T, 2> vector{root, c};
  reflect(std::span(vector), row, row, row + 2);
  at(row, row) = d + root;
  at(row + 1, row) = 0;
  at(row + 1, row + 1) = root != 0.0 ? d - b / root * c : d;
}

// Bai and Demmel's direct method: the QR of the lower block's invariant subspace brings that block to the top.
template <class T>
bool SmallSchur<T>::exchange(Range upper, Index lower_order) {
  const Index top = upper.begin;
  const Index order = upper.size + lower_order;
  BlockPair<T> pair{static_cast<std::size_t>(upper.size), static_cast<std::size_t>(lower_order)};
  const std::size_t length = pair.upper + pair.lower;
  for (Index col = 0; col < order; ++col) std::copy_n(&at(top, top + col), order, pair.a.data()[col].begin());
  const BlockPair<T> before = pair;

  // The reflectors are tried on the two blocks alone.
  auto basis = pair.subspace_of_lower();
  auto vectors = basis;
  for (std::size_t j = 0; j < pair.lower; ++j) {
    vectors[j] = basis[j];
    const HostReflector<T, std::dynamic_extent> reflector(std::span(basis[j]).subspan(j, length - j));
    if (j + 1 < pair.lower) reflector.template apply<false>(basis[1].data(), 4, 1);
    for (auto& column : pair.a) reflector.template apply<false>(&column[j], 4, 1);
    std::array<T, 16> flat = std::bit_cast<std::array<T, 16>>(pair.a);
    reflector.template apply<true>(&flat[4 * j], 4, order);
    pair.a = std::bit_cast<decltype(pair.a)>(flat);
  }
  const double left_over = pair.largest_in(pair.lower, length, 0, pair.lower);
  if (left_over >
      std::max(10 * epsilon(precision_) * before.largest_in(0, length, 0, length), negligible_size(precision_)))
    return false;

  for (std::size_t j = 0; j < pair.lower; ++j) {
    const Index first = top + static_cast<Index>(j);
    T* x = &vectors[j][j];
    if (length - j == 2) reflect(std::span<T, 2>(x, 2), first, top, top + order);
    if (length - j == 3) reflect(std::span<T, 3>(x, 3), first, top, top + order);
    if (length - j == 4) reflect(std::span<T, 4>(x, 4), first, top, top + order);
  }
  for (Index col = top; col < top + lower_order; ++col) std::fill_n(&at(top + lower_order, col), upper.size, T{});
  // A block of order 1 keeps its value exactly.
  if (lower_order == 1) at(top, top) = before.a[length - 1][length - 1];
  if (upper.size == 1) at(top + order - 1, top + order - 1) = before.a[0][0];
  if (lower_order == 2) standardize(top);
  if (upper.size == 2) standardize(top + lower_order);
  return true;
}

template <class T>
T SmallSchur<T>::reduce_to_hessenberg(std::vector<T> spike) {
  const Index count = std::ssize(spike);
  if (count == 0) return 0;
  const T left_of_top = reflect(std::span(spike), 0, 0, count);
  for (Index col = 0; col + 2 < count; ++col) {
    const std::span below(&at(col + 1, col), static_cast<std::size_t>(count - col - 1));
    const T subdiagonal = reflect(below, col + 1, col + 1, count);
    std::ranges::fill(below, T{});
    below.front() = subdiagonal;
  }
  return left_of_top;
}

template class SmallSchur<double>;
template class SmallSchur<Scalar>;

}  // namespace blastoff
