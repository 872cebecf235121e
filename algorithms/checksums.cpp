#include "algorithms/checksums.h"

namespace blastoff {
namespace {

// Less than this is not worth another thread.
constexpr Index kPieceElements = Index{1} << 15;
// How many columns are summed together: enough to hide the adder's latency, or to read a row in long runs.
Index strip_width(const HostMatrix& matrix) { return matrix.transposed ? 128 : 8; }
// The squares on a diagonal are taken element by element.
constexpr Index kSquareOrder = 32;

template <class T>
void add_term(const Checksum& weight, T element, double least_magnitude, Checksum& sum) {
  const double real = weight.value.real();
  if constexpr (is_complex_type<T>) {
    const double imag = weight.value.imag();
    sum.value +=
        Scalar(real * element.real() - imag * element.imag(), real * element.imag() + imag * element.real());
    sum.size += weight.size * (magnitude(element) + least_magnitude);
  } else {
    sum.value += real * element;
    sum.size += weight.size * (std::abs(element) + least_magnitude);
  }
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
  if (matrix.rows == 0) return;
  const auto add_piece = [&](const Block& piece) {
    const HostMatrix part = matrix.block(piece);
    Checksum* own_sums = &sums[piece.cols.begin];
    part.is_structured() ? add_structured(weights.data(), part, own_sums)
                         : add_general(weights.data(), part, own_sums);
  };
  const Index width = round_up(divide_up(kPieceElements, matrix.rows), std::max(kSquareOrder, strip_width(matrix)));
  if (matrix.cols <= width) return add_piece({{0, matrix.rows}, {0, matrix.cols}});

  std::vector<Block> pieces;
  for (const Range cols : split(matrix.cols, width)) pieces.push_back({{0, matrix.rows}, cols});
  CopyPool::Job job;
  pool_.post(job, std::move(pieces), add_piece);
  pool_.wait(job);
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
      for (Index row = square.begin; row < square.end(); ++row) {
        if (is_zero(strip.block({{row, 1}, {col, 1}}))) continue;
        add_term(weights[row], element_of(strip, row, col), least_magnitude_, sums[first + col]);
      }
    }
  }
}

void Summer::add_general(const Checksum* weights, const HostMatrix& matrix, Checksum* sums) const {
  with_element_type(matrix.precision, [&, least = least_magnitude_]<class T>(T) {
    const Index width = strip_width(matrix);
    const Index stride = matrix.col_stride();
    for (Index first = 0; first < matrix.cols; first += width) {
      const Index end = std::min(first + width, matrix.cols);
      for (Index row = 0; row < matrix.rows; ++row) {
        const T* elements = reinterpret_cast<const T*>(matrix.origin) + row * matrix.row_stride();
        const Checksum weight = weights[row];
        for (Index col = first; col < end; ++col) {
          T element = elements[col * stride];
          if constexpr (is_complex_type<T>) element = matrix.conjugated ? std::conj(element) : element;
          add_term(weight, element, least, sums[col]);
        }
      }
    }
  });
}

}  // namespace blastoff
