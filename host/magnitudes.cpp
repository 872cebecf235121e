#include "host/magnitudes.h"

#include <bit>
#include <cmath>
#include <span>

namespace blastoff {
namespace {

// A thread's share of a scan. Merging its row sizes costs little beside reading this many columns.
constexpr Index kScanRows = 2048;
constexpr Index kScanCols = 64;

// Without their signs, numbers sort as their bits do, and NaN comes last. Integers also spare a loop a long chain
// of dependent comparisons.
template <class Real>
using SizeBits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;

template <class Real>
SizeBits<Real> size_bits(Real number) {
  return std::bit_cast<SizeBits<Real>>(number) << 1;
}

template <class Real>
SizeBits<Real> size_bits(std::complex<Real> number) {
  return std::max(size_bits(number.real()), size_bits(number.imag()));
}

template <class Bits>
double size_of(Bits bits) {
  const auto size = std::bit_cast<std::conditional_t<sizeof(Bits) == 8, double, float>>(Bits{bits >> 1});
  return std::isnan(size) ? std::numeric_limits<double>::infinity() : size;
}

// The stored rows of a column, without a diagonal element that is real or is taken to be 1.
Range plain_rows(const HostMatrix& column) {
  const Range rows = column.stored_part().rows;
  const Index diagonal = -column.diagonal;
  const bool has_special_diagonal = column.form == Form::hermitian || column.form == Form::unit_triangular;
  if (!has_special_diagonal || diagonal < rows.begin || diagonal >= rows.end()) return rows;
  return {column.lower ? diagonal + 1 : rows.begin, rows.size - 1};
}

// Calls visit(row, bits) for each element of a column that a routine may read, and returns the largest bits.
template <class T, class Visit>
auto scan_column(const HostMatrix& column, Visit visit) {
  const T* elements = reinterpret_cast<const T*>(column.origin);
  const Range rows = plain_rows(column);
  decltype(size_bits(T{})) largest = 0;
  if (column.form == Form::hermitian && rows.size < column.stored_part().rows.size) {
    largest = size_bits(std::real(elements[-column.diagonal]));
    visit(-column.diagonal, largest);
  }
  for (Index row = rows.begin, end = rows.end(); row < end; ++row) {
    const auto bits = size_bits(elements[row]);
    visit(row, bits);
    largest = std::max(largest, bits);
  }
  return largest;
}

// size = max(size, other), atomically
void raise_to(double& size, double other) {
  const std::atomic_ref shared(size);
  double seen = shared.load(std::memory_order_relaxed);
  while (other > seen && !shared.compare_exchange_weak(seen, other, std::memory_order_relaxed)) {
  }
}

template <class T>
void scan_block(const HostMatrix& stored, const Block& block, LineSizes& sizes) {
  std::array<decltype(size_bits(T{})), kScanRows> of_rows{};
  const auto visit = [row_bits = of_rows.data()](Index row, auto bits) {
    row_bits[row] = std::max(row_bits[row], bits);
  };
  for (Index col = block.cols.begin; col < block.cols.end(); ++col)
    raise_to(sizes.cols.data()[col], size_of(scan_column<T>(stored.block({block.rows, {col, 1}}), visit)));
  for (Index i = 0; i < block.rows.size; ++i)
    raise_to(sizes.rows.data()[block.rows.begin + i], size_of(of_rows.data()[i]));
}

}  // namespace

double largest_size(const HostMatrix& matrix) {
  const HostMatrix stored = matrix.as_stored();
  return with_element_type(stored.precision, [&]<class T>(T) {
    double largest = 0;
    for (Index col = 0; col < stored.cols; ++col)
      largest = std::max(largest, size_of(scan_column<T>(stored.col_block({col, 1}), [](Index, auto) {})));
    return largest;
  });
}

// A number is not finite if its exponent's bits are all set. Adding 1 to that exponent then carries into the sign's
// place. Unlike a maximum of 64-bit integers, this has vector instructions on every processor.
bool is_finite(const HostMatrix& matrix) {
  const HostMatrix stored = matrix.as_stored();
  return with_element_type(stored.precision, [&]<class T>(T) {
    using Real = decltype(std::real(T{}));
    constexpr auto kExponent = std::bit_cast<SizeBits<Real>>(std::numeric_limits<Real>::infinity());
    constexpr auto kOne = std::bit_cast<SizeBits<Real>>(std::numeric_limits<Real>::min());
    SizeBits<Real> carries = 0;
    for (Index col = 0; col < stored.cols; ++col) {
      const Range rows = plain_rows(stored.col_block({col, 1}));
      const std::span reals(reinterpret_cast<const Real*>(stored.at(rows.begin, col)),
                            static_cast<std::size_t>(rows.size * reals_per_element(stored.precision)));
      for (const Real number : reals) carries |= (std::bit_cast<SizeBits<Real>>(number) & kExponent) + kOne;
    }
    return !std::signbit(std::bit_cast<Real>(carries));
  });
}

LineSizes line_sizes(const HostMatrix& matrix, CopyPool& pool) {
  const HostMatrix stored = matrix.as_stored();
  LineSizes sizes{std::vector<double>(static_cast<std::size_t>(stored.rows)),
                  std::vector<double>(static_cast<std::size_t>(stored.cols))};
  std::vector<Block> blocks;
  for (const Range cols : split(stored.cols, kScanCols * std::max<Index>(1, kScanRows / stored.rows))) {
    for (const Range rows : split(stored.rows, kScanRows)) blocks.push_back({rows, cols});
  }
  pool.run(std::move(blocks), [&](const Block& block) {
    with_element_type(stored.precision, [&]<class T>(T) { scan_block<T>(stored, block, sizes); });
  });

  if (matrix.form == Form::hermitian) {
    std::ranges::transform(sizes.rows, sizes.cols, sizes.rows.begin(), std::ranges::max);
    sizes.cols = sizes.rows;
  }
  if (matrix.transposed) std::swap(sizes.rows, sizes.cols);
  sizes.largest = std::ranges::max(sizes.cols);
  return sizes;
}

double range_of(const std::vector<double>& sizes) {
  const double largest = std::ranges::max(sizes);
  double range = 1;
  for (const double size : sizes) range = std::max(range, size > 0 ? largest / size : 1);
  return range;
}

}  // namespace blastoff
