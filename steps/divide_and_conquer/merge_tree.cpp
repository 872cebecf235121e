#include "steps/divide_and_conquer/merge_tree.h"

#include <cfloat>
#include <cmath>

namespace blastoff {
namespace {

// Nodes up to this size go to one thread each. Larger nodes are shared out root by root.
constexpr Index kLargestSubtree = 128;

double dot(const std::vector<double>& row, const double* column) {
  const Index size = std::ssize(row);
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < size; ++i) sum += row.data()[i] * column[i];
  return sum;
}

Index column_count(const TwoDiagonals& matrix) { return std::ssize(matrix.main) + (matrix.is_bidiagonal ? 1 : 0); }

double largest_in_row(const TwoDiagonals& matrix, Index i) {
  return std::max({std::abs(matrix.main.data()[i]), std::abs(matrix.off.data()[i]), std::abs(matrix.before(i))});
}

// The size s(i) of a tridiagonal matrix's variable i, such that element (i, j) is at most about s(i) s(j).
double size_of_variable(const TwoDiagonals& matrix, Index i) {
  const auto share = [&](double element, Index neighbour) {
    return element != 0 ? std::abs(element) / std::sqrt(largest_in_row(matrix, neighbour)) : 0;
  };
  return std::max({std::sqrt(std::abs(matrix.main.data()[i])), share(matrix.before(i), i - 1),
                   share(matrix.off.data()[i], i + 1)});
}

// What is taken out of the matrix to part columns `joint` and `joint` + 1. A bidiagonal matrix loses the row
// (before, after). A tridiagonal matrix loses (before, after)^T (before, after), as in Cuppen's method.
struct Tear {
  double before = 0;
  double after = 0;
};

// Cuppen's two factors are equal, and would swamp the smaller variable. Ours are in proportion to the variables.
Tear tear_at(const TwoDiagonals& matrix, Index joint) {
  if (matrix.is_bidiagonal) return {matrix.main.data()[joint], matrix.off.data()[joint]};
  const double element = matrix.before(joint + 1);
  if (element == 0) return {};
  const auto root_of_size = [&](Index i) { return std::sqrt(std::max(DBL_MIN, size_of_variable(matrix, i))); };
  const double before = std::sqrt(std::abs(element)) * (root_of_size(joint) / root_of_size(joint + 1));
  return {before, element / before};
}

// What the tears on both sides leave of a tridiagonal matrix's element (i, i).
double torn_diagonal(const TwoDiagonals& matrix, Index i) {
  const double from_above = tear_at(matrix, i - 1).after;
  const double from_below = tear_at(matrix, i).before;
  return matrix.main.data()[i] - from_above * from_above - from_below * from_below;
}

}  // namespace

MergeTree::MergeTree(Range columns) : columns_(columns) {
  if (columns.size == 1) return;
  const Range left{columns.begin, columns.size / 2};
  halves_[0].reset(new MergeTree(left));
  halves_[1].reset(new MergeTree(Range::between(left.end(), columns.end())));
}

MergeTree::MergeTree(const TwoDiagonals& matrix, const ShareOut& share_out)
    : MergeTree(Range{0, column_count(matrix)}) {
  std::vector<MergeTree*> subtrees;
  collect_subtrees(subtrees);
  const ShareOut alone = [](Index count, const std::function<void(Range)>& work) { work({0, count}); };
  share_out(std::ssize(subtrees), [&](Range some) {
    for (Index i = some.begin; i < some.end(); ++i) subtrees.data()[i]->solve(matrix, alone);
  });
  solve(matrix, share_out);
  if (matrix.is_bidiagonal) orient_first_vectors(matrix);
}

// LAPACK's first left vector of a bidiagonal matrix starts with a positive element, and programs have come to
// expect the signs that follow from this choice. B^T u = s v gives u(0) the sign of B(0, 0) v(0).
void MergeTree::orient_first_vectors(const TwoDiagonals& matrix) {
  std::vector<double> column(2 * values_.size());
  merge_.vector(Side::right, 0, column.data(), column.data() + columns_.size);
  if (matrix.main.front() * dot(first().first_row_, column.data()) < 0) merge_.negate(0);
}

void MergeTree::collect_subtrees(std::vector<MergeTree*>& found) {
  if (columns_.size <= kLargestSubtree) return found.push_back(this);
  for (const auto& half : halves_) half->collect_subtrees(found);
}

void MergeTree::solve(const TwoDiagonals& matrix, const ShareOut& share_out) {
  if (!values_.empty()) return;
  if (columns_.size == 1) {
    values_ = {matrix.is_bidiagonal ? 0 : torn_diagonal(matrix, columns_.begin)};
    first_row_ = {1};
    last_row_ = {1};
    return;
  }
  for (const auto& half : halves_) half->solve(matrix, share_out);

  const Index joint = first().columns_.end() - 1;
  const auto [before, after] = tear_at(matrix, joint);
  std::vector<double> values = first().values_;
  values.insert(values.end(), second().values_.begin(), second().values_.end());
  std::vector<double> z;  // (before * the first half's last row, after * the second half's first row)
  for (const double element : first().last_row_) z.push_back(before * element);
  for (const double element : second().first_row_) z.push_back(after * element);
  merge_ =
      Merge(values, std::move(z), matrix.is_bidiagonal ? joint - columns_.begin : Merge::kEigenvalues, share_out);
  values_ = merge_.values();

  if (columns_.size == column_count(matrix)) return;  // No merge needs the rows of the root.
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
