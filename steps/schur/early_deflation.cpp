#include "steps/schur/early_deflation.h"

#include <optional>

#include "core/declined.h"
#include "steps/schur/small_schur.h"

namespace blastoff {
namespace {

// Converged eigenvalues gather at the end, so the search stops after this many blocks in a row that are not.
constexpr int kMostMissesInARow = 8;

template <class T>
bool has_converged(const SmallSchur<T>& window, Range block, double subdiagonal, Precision precision) {
  const Index last = block.end() - 1;
  double size = size_of(window(last, last));
  if (block.size == 2)
    size += std::sqrt(size_of(window(last, last - 1))) * std::sqrt(size_of(window(last - 1, last)));
  const double spike =
      subdiagonal * std::max(size_of(window.in_basis(0, block.begin)), size_of(window.in_basis(0, last)));
  return spike <= std::max(negligible_size(precision), epsilon(precision) * (size > 0 ? size : subdiagonal));
}

// Tests each block at the end, and moves one that fails to the top. Returns how many rows have not converged.
template <class T>
Index gather_converged(SmallSchur<T>& window, Index order, double subdiagonal, Precision precision) {
  Range untested{0, order};
  for (int misses = 0; untested.size > 0 && misses < kMostMissesInARow;) {
    const Index block_order = window.block_before(untested.end(), untested.begin);
    Index row = untested.end() - block_order;
    if (has_converged(window, {row, block_order}, subdiagonal, precision)) {
      untested.size -= block_order;
      misses = 0;
      continue;
    }
    ++misses;
    while (row > untested.begin) {
      const Index above = window.block_before(row, untested.begin);
      row -= above;
      if (!window.exchange({row, above}, block_order)) return untested.end();
    }
    untested = Range::between(untested.begin + block_order, untested.end());
  }
  return untested.end();
}

// A real matrix's conjugate values stay together, and its real values go two by two.
std::vector<ShiftPair> paired_by_size(std::vector<Scalar> values, bool is_real) {
  std::ranges::stable_sort(values, {}, [](Scalar value) { return size_of(value); });
  std::vector<ShiftPair> pairs;
  std::optional<Scalar> single;
  for (const Scalar value : values) {
    if (is_real && value.imag() != 0) {
      if (value.imag() > 0) pairs.push_back({value, std::conj(value)});
    } else if (single) {
      pairs.push_back({*std::exchange(single, std::nullopt), value});
    } else {
      single = value;
    }
  }
  if (single) pairs.push_back({*single, *single});
  return pairs;
}

template <class T>
Deflation deflate_in(const HostMatrix& given, T subdiagonal, const HostMatrix& result) {
  const Index order = given.rows;
  SmallSchur<T> window(given);
  if (!window.reduce_to_schur_form()) throw Declined(kNoConvergence);
  const Index left = gather_converged(window, order, size_of(subdiagonal), given.precision);
  Deflation deflation{order - left, paired_by_size(eigenvalues_of(window, left), !is_complex_type<T>)};
  if (deflation.count == 0) return deflation;

  std::vector<T> spike(static_cast<std::size_t>(left));
  for (Index i = 0; i < left; ++i) spike.data()[i] = subdiagonal * conjugate_of(window.in_basis(0, i));
  const T left_of_top = window.reduce_to_hessenberg(std::move(spike));
  for (Index row = 0; row < order; ++row)
    store_scalar(result.precision, result.at(row, 0), row == 0 ? left_of_top : T{});
  for (Index col = 0; col < order; ++col) {
    for (Index row = 0; row < order; ++row) {
      store_scalar(result.precision, result.at(row, 1 + col), window(row, col));
      store_scalar(result.precision, result.at(row, 1 + order + col), window.in_basis(row, col));
    }
  }
  return deflation;
}

}  // namespace

Deflation deflate_early(const HostMatrix& window, Scalar subdiagonal, const HostMatrix& result) {
  return is_complex(window.precision) ? deflate_in(window, subdiagonal, result)
                                      : deflate_in(window, subdiagonal.real(), result);
}

}  // namespace blastoff
