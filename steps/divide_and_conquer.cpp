#include "steps/divide_and_conquer.h"

#include <cmath>

#include "steps/divide_and_conquer/bisection.h"

namespace blastoff {
namespace {

// The host multiplies so small a node sooner than the device could be asked to.
constexpr Index kLargestOnHost = 64;
constexpr Index kSharesOfWork = 128;

void share_out_on(CopyPool& pool, Index count, const std::function<void(Range)>& work) {
  if (count == 0) return;
  std::vector<Block> pieces;
  for (const Range part : split(count, divide_up(count, kSharesOfWork))) pieces.push_back({part, {}});
  Allocating allocating;
  pool.run(std::move(pieces), [&](const Block& piece) { allocating.run([&] { work(piece.rows); }); });
  allocating.rethrow();
}

}  // namespace

// A bidiagonal matrix's tree has one more column.
void DivideAndConquer::plan(StepPlan& plan, Index order, bool has_vectors) {
  blas_ = &plan.blas;
  order_ = order;
  if (!has_vectors) return;
  for (DeviceMatrix* square : {&products_[0], &products_[1], &merge_})
    plan.memory.add(*square, real_part(plan.precision), order + 1, order + 1);
}

TwoDiagonals DivideAndConquer::download(const DeviceMatrix& diagonals, bool is_bidiagonal) {
  downloaded_.resize(static_cast<std::size_t>(2 * order_));
  const HostMatrix to = diagonals.copy_at(reinterpret_cast<std::byte*>(downloaded_.data()));
  device_->downloader.push(Download::copying(diagonals, to));
  device_->downloader.finish();

  TwoDiagonals matrix{{}, {}, is_bidiagonal};
  for (Index i = 0; i < order_; ++i) {
    matrix.main.push_back(load_scalar(to.precision, to.at(i, 0)).real());
    matrix.off.push_back(i + 1 < order_ ? load_scalar(to.precision, to.at(i, 1)).real() : 0);
    if (!std::isfinite(matrix.main.back() + matrix.off.back()))
      throw std::runtime_error("a reduction that is not finite");
  }
  return matrix;
}

std::vector<double> DivideAndConquer::values(Device& device, const DeviceMatrix& diagonals, bool is_bidiagonal) {
  device_ = &device;
  const TwoDiagonals matrix = download(diagonals, is_bidiagonal);
  const ShareOut share_out = std::bind_front(share_out_on, std::ref(device.pool));
  const std::vector<double>& estimates = tree_.emplace(matrix, share_out).values();
  return refine_values(matrix, {estimates.begin(), estimates.begin() + order_}, diagonals.precision, share_out);
}

DeviceMatrix DivideAndConquer::vectors(Side side) {
  blas_->finish();  // The last result may still be in use.
  const DeviceMatrix result = multiply_merges(*tree_, side, 0);
  blas_->wait_for_uploads(device_->uploader);
  allocating_.rethrow();
  return result.square({0, order_});
}

void DivideAndConquer::upload(const DeviceMatrix& to, const Uploader::Fill& fill) {
  device_->uploader.push(to, [this, fill](const Block& block, const HostMatrix& staged) {
    allocating_.run([&] { fill(block, staged); });
  });
}

DeviceMatrix DivideAndConquer::multiply_merges(const MergeTree& node, Side side, std::size_t buffer) {
  const Index tree_size = tree_->columns().size;
  const DeviceMatrix result = reshaped(products_[buffer], tree_size, tree_size).square(node.columns());
  const Index size = result.rows;
  if (size <= kLargestOnHost) {
    upload(result, [&node, side, size](const Block& block, const HostMatrix& staged) {
      const std::vector<double> all = node.vectors(side);
      for (Index col = 0; col < staged.cols; ++col)
        store_reals(all.data() + block.rows.begin + (block.cols.begin + col) * size, staged.col_block({col, 1}));
    });
    return result;
  }

  const DeviceMatrix first = multiply_merges(node.first(), side, 1 - buffer);
  const DeviceMatrix second = multiply_merges(node.second(), side, 1 - buffer);
  const DeviceMatrix merge = reshaped(merge_, size, size);
  blas_->finish();  // The last merge is still in use.
  upload(merge, [&node, side, size](const Block& block, const HostMatrix& staged) {
    std::vector<double> column(static_cast<std::size_t>(2 * size));
    for (Index col = 0; col < staged.cols; ++col) {
      node.merge().vector(side, block.cols.begin + col, column.data(), column.data() + size);
      store_reals(column.data() + block.rows.begin, staged.col_block({col, 1}));
    }
  });
  blas_->wait_for_uploads(device_->uploader);
  // Z = diag(Z1, Z2) M
  const Range top{0, first.rows};
  const Range bottom{first.rows, second.rows};
  blas_->multiply(first, merge.row_block(top), result.row_block(top), Accumulate::no);
  blas_->multiply(second, merge.row_block(bottom), result.row_block(bottom), Accumulate::no);
  return result;
}

}  // namespace blastoff
