#include "algorithms/spectrum/merge_tree.h"

#include <cmath>

namespace blastoff {
namespace {

// Nodes up to this size go to one thread each. Larger ones are shared out root by root.
constexpr Index kLargestSubtree = 128;

double dot(const std::vector<double>& row, const double* column) {
  const Index size = std::ssize(row);
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < size; ++i) sum += row.data()[i] * column[i];
  return sum;
}

}  // namespace

MergeTree::MergeTree(Range columns) : columns_(columns) {
  if (columns.size == 1) return;
  const Range left{columns.begin, columns.size / 2};
  halves_[0].reset(new MergeTree(left));
  halves_[1].reset(new MergeTree(Range::between(left.end(), columns.end())));
}

MergeTree::MergeTree(const TwoDiagonals& matrix, const ShareOut& share_out)
    : MergeTree(Range{0, std::ssize(matrix.main) + (matrix.is_bidiagonal ? 1 : 0)}) {
  std::vector<MergeTree*> subtrees;
  collect_subtrees(subtrees);
  const ShareOut alone = [](Index count, const std::function<void(Range)>& work) { work({0, count}); };
  share_out(std::ssize(subtrees), [&](Range some) {
    for (Index i = some.begin; i < some.end(); ++i) subtrees.data()[i]->solve(matrix, alone);
  });
  solve(matrix, share_out);
}

void MergeTree::collect_subtrees(std::vector<MergeTree*>& found) {
  if (columns_.size <= kLargestSubtree) return found.push_back(this);
  for (const auto& half : halves_) half->collect_subtrees(found);
}

// A tridiagonal matrix is torn apart by taking |e| (1, sign e)(1, sign e)^T out of it at each element e off the
// diagonal (Cuppen), and a bidiagonal one by taking out a row.
void MergeTree::solve(const TwoDiagonals& matrix, const ShareOut& share_out) {
  if (!values_.empty()) return;
  const double* main = matrix.main.data();
  const double* off = matrix.off.data();
  if (columns_.size == 1) {
    const Index i = columns_.begin;
    values_ = {matrix.is_bidiagonal ? 0 : main[i] - std::abs(off[i]) - (i > 0 ? std::abs(off[i - 1]) : 0)};
    first_row_ = last_row_ = {1};
    return;
  }
  for (const auto& half : halves_) half->solve(matrix, share_out);

  const Index joint = first().columns_.end() - 1;
  const double before = matrix.is_bidiagonal ? main[joint] : std::sqrt(std::abs(off[joint]));
  const double after = matrix.is_bidiagonal ? off[joint] : std::copysign(before, off[joint]);
  std::vector<double> values = first().values_;
  values.insert(values.end(), second().values_.begin(), second().values_.end());
  std::vector<double> z;
  for (const double element : first().last_row_) z.push_back(before * element);
  for (const double element : second().first_row_) z.push_back(after * element);
  merge_ =
      Merge(values, std::move(z), matrix.is_bidiagonal ? joint - columns_.begin : Merge::kEigenvalues, share_out);
  values_ = merge_.values();

  if (columns_.size >= std::ssize(matrix.main) + (matrix.is_bidiagonal ? 1 : 0)) return;
  first_row_.resize(values_.size());
  last_row_.resize(values_.size());
  share_out(columns_.size, [this](Range numbers) {
    std::vector<double> column(2 * values_.size());
    for (Index j = numbers.begin; j < numbers.end(); ++j) {
      merge_.vector(Side::right, j, column.data(), column.data() + columns_.size);
      first_row_.data()[j] = dot(first().first_row_, column.data());
      last_row_.data()[j] = dot(second().last_row_, column.data() + first().columns_.size);
    }
  });
}

std::vector<double> MergeTree::vectors(Side side) const {
  if (columns_.size == 1) return {1};
  const Index size = columns_.size;
  const std::array blocks{first().vectors(side), second().vectors(side)};
  std::vector<double> product(values_.size() * values_.size());
  std::vector<double> column(2 * values_.size());
  for (Index j = 0; j < size; ++j) {
    merge_.vector(side, j, column.data(), column.data() + size);
    for (std::size_t half = 0; half < 2; ++half) {
      const Range part{halves_[half]->columns_.begin - columns_.begin, halves_[half]->columns_.size};
      double* sums = product.data() + j * size + part.begin;
      for (Index l = 0; l < part.size; ++l) {
        const double factor = column.data()[part.begin + l];
        for (Index i = 0; i < part.size; ++i) sums[i] += blocks[half].data()[i + l * part.size] * factor;
      }
    }
  }
  return product;
}

}  // namespace blastoff
