#include "routines/level3/verify/checksums.h"

#include <array>

namespace blastoff {
namespace {

// Less than this is not worth another thread.
constexpr Index kPieceElements = Index{1} << 15;
constexpr Index kEnoughPieces = 16;
// The sums of this many columns stay in registers.
constexpr Index kLanes = 4;
// A transposed matrix is read along this many of its rows at once, in runs of at least this many elements.
constexpr Index kStreams = 8;
constexpr Index kLongRun = 256;
// The squares on a diagonal are taken element by element.
constexpr Index kSquareOrder = 32;

// A Checksum in plain doubles, which compilers keep in registers.
struct Sum {
  double real = 0;
  double imag = 0;
  double size = 0;

  // `imag_sign` is -1 for the element's conjugate.
  template <class T>
  void add(const Checksum& weight, T element, double imag_sign, double least_magnitude) {
    if constexpr (is_complex_type<T>) {
      const double x = element.real();
      const double y = imag_sign * element.imag();
      real += weight.value.real() * x - weight.value.imag() * y;
      imag += weight.value.real() * y + weight.value.imag() * x;
      size += weight.size * (std::abs(x) + std::abs(y) + least_magnitude);
    } else {
      real += weight.value.real() * element;
      size += weight.size * (std::abs(element) + least_magnitude);
    }
  }
  Checksum total() const { return {{real, imag}, size}; }
};

template <class T, Index kCols>
void add_columns(const Checksum* weights, const HostMatrix& matrix, Range rows, Index first_col,
                 double least_magnitude, Checksum* sums) {
  const T* elements = reinterpret_cast<const T*>(matrix.origin) + first_col * matrix.col_stride();
  const double imag_sign = matrix.conjugated ? -1 : 1;
  std::array<Sum, kCols> lanes{};
  for (Index row = rows.begin; row < rows.end(); ++row) {
    for (Index col = 0; col < kCols; ++col) {
      lanes[col].add(weights[row], elements[row * matrix.row_stride() + col * matrix.col_stride()], imag_sign,
                     least_magnitude);
    }
  }
  for (Index col = 0; col < kCols; ++col) sums[first_col + col] += lanes[col].total();
}

// SplitMix64's finalizer: a row's weight needs no state, so it is the same however the rows are grouped.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

Checksums random_weights(Range rows) {
  Checksums weights(static_cast<std::size_t>(rows.size));
  for (Index i = 0; i < rows.size; ++i) {
    const std::uint64_t bits = scrambled(static_cast<std::uint64_t>(rows.begin + i));
    const double size = 1 + static_cast<double>(bits >> 12) * 0x1p-52;
    weights[i] = {bits % 2 == 0 ? size : -size, size};
  }
  return weights;
}

Scalar element_of(const HostMatrix& matrix, Index row, Index col) {
  const HostMatrix place = matrix.block({{row, 1}, {col, 1}});
  if (place.is_triangular() && place.stored_part().empty()) return 0;
  if (place.crosses_diagonal() && place.form == Form::unit_triangular) return 1;
  if (place.crosses_diagonal() && place.form == Form::hermitian)
    return load_scalar(real_part(place.precision), place.origin);
  const HostMatrix stored = place.as_general();
  const Scalar value = load_scalar(stored.precision, stored.origin);
  return stored.conjugated ? std::conj(value) : value;
}

void Summer::add(std::span<const Checksum> weights, const HostMatrix& matrix, std::span<Checksum> sums) const {
  const auto add_piece = [&](const Block& piece, Checksum* to) {
    const HostMatrix part = matrix.block(piece);
    const Checksum* own_weights = weights.data() + piece.rows.begin;
    part.is_structured() ? add_structured(own_weights, part, to) : add_general(own_weights, part, to);
  };
  const Index elements = matrix.rows * matrix.cols;
  if (elements < 2 * kPieceElements) return add_piece({{0, matrix.rows}, {0, matrix.cols}}, sums.data());

  // A matrix with too few columns to share out is also cut into bands of rows, each with sums of its own.
  const Index width = round_up(divide_up(kPieceElements, matrix.rows), matrix.transposed ? kLongRun : kSquareOrder);
  const Index bands = divide_up(std::min(kEnoughPieces, elements / kPieceElements), divide_up(matrix.cols, width));
  const Index height = divide_up(matrix.rows, bands);
  std::vector<Block> pieces;
  for (const Range rows : split(matrix.rows, height)) {
    for (const Range cols : split(matrix.cols, width)) pieces.push_back({rows, cols});
  }
  Checksums of_bands(static_cast<std::size_t>(bands * matrix.cols));
  CopyPool::Job job;
  pool_.post(job, std::move(pieces), [&](const Block& piece) {
    add_piece(piece, &of_bands[piece.rows.begin / height * matrix.cols + piece.cols.begin]);
  });
  pool_.wait(job);
  for (std::size_t i = 0; i < of_bands.size(); ++i) sums[i % sums.size()] += of_bands[i];
}

Checksums Summer::times(std::span<const Checksum> weights, const HostMatrix& matrix) const {
  Checksums sums(static_cast<std::size_t>(matrix.cols));
  add(weights, matrix, sums);
  return sums;
}

void Summer::add_structured(const Checksum* weights, const HostMatrix& matrix, Checksum* sums) const {
  for (Index first = 0; first < matrix.cols; first += kSquareOrder) {
    const HostMatrix strip = matrix.col_block({first, std::min(kSquareOrder, matrix.cols - first)});
    const auto row_on_diagonal = [&](Index col) { return std::clamp<Index>(col - strip.diagonal, 0, strip.rows); };
    const Range square = Range::between(row_on_diagonal(0), row_on_diagonal(strip.cols));
    // A triangle's zeros are skipped: in place, their weights may come from rows that are already overwritten.
    const auto is_zero = [](const HostMatrix& part) { return part.is_triangular() && part.stored_part().empty(); };

    for (const Range rows : {Range{0, square.begin}, Range::between(square.end(), strip.rows)}) {
      const HostMatrix part = strip.row_block(rows);
      if (rows.size > 0 && !is_zero(part)) add_general(weights + rows.begin, part.as_general(), sums + first);
    }
    for (Index col = 0; col < strip.cols; ++col) {
      Sum sum;
      for (Index row = square.begin; row < square.end(); ++row) {
        if (is_zero(strip.block({{row, 1}, {col, 1}}))) continue;
        sum.add(weights[row], element_of(strip, row, col), 1, least_magnitude_);
      }
      sums[first + col] += sum.total();
    }
  }
}

void Summer::add_general(const Checksum* weights, const HostMatrix& matrix, Checksum* sums) const {
  with_element_type(matrix.precision, [&]<class T>(T) {
    const Index height = matrix.transposed ? kStreams : matrix.rows;
    for (Index top = 0; top < matrix.rows; top += height) {
      const Range rows{top, std::min(height, matrix.rows - top)};
      Index col = 0;
      for (; col + kLanes <= matrix.cols; col += kLanes)
        add_columns<T, kLanes>(weights, matrix, rows, col, least_magnitude_, sums);
      for (; col < matrix.cols; ++col) add_columns<T, 1>(weights, matrix, rows, col, least_magnitude_, sums);
    }
  });
}

}  // namespace blastoff
