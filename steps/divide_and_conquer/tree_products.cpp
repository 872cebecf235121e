#include "steps/divide_and_conquer/tree_products.h"

namespace blastoff {
namespace {

// The host multiplies so small a node sooner than the device could be asked to.
constexpr Index kLargestOnHost = 64;
constexpr std::size_t kMergeBuffer = 2;

}  // namespace

DeviceMatrix TreeProducts::vectors(const MergeTree& root, Side side) {
  size_ = root.columns().size;
  resident_.finish();
  const DeviceMatrix result = build(root, side, 0);
  resident_.wait_for_uploads(uploader_);
  allocating_.rethrow();
  return result;
}

DeviceMatrix TreeProducts::square(std::size_t buffer, Range part) const {
  return DeviceMatrix{buffers_[buffer], precision_, size_, size_, size_}.square(part);
}

void TreeProducts::upload(const DeviceMatrix& to, const Uploader::Fill& fill) {
  uploader_.push(to, [this, fill](const Block& block, const HostMatrix& staged) {
    allocating_.run([&] { fill(block, staged); });
  });
}

// A node's halves go in the other buffer.
DeviceMatrix TreeProducts::build(const MergeTree& node, Side side, std::size_t buffer) {
  const DeviceMatrix result = square(buffer, node.columns());
  const Index size = result.rows;
  if (size <= kLargestOnHost) {
    upload(result, [&node, side, size](const Block& block, const HostMatrix& staged) {
      const std::vector<double> all = node.vectors(side);
      for (Index col = 0; col < staged.cols; ++col)
        store_reals(all.data() + block.rows.begin + (block.cols.begin + col) * size, staged.col_block({col, 1}));
    });
    return result;
  }

  const DeviceMatrix first = build(node.first(), side, 1 - buffer);
  const DeviceMatrix second = build(node.second(), side, 1 - buffer);
  const DeviceMatrix merge = result.copy_at(buffers_[kMergeBuffer]);
  resident_.finish();  // The last merge is still in use.
  upload(merge, [&node, side, size](const Block& block, const HostMatrix& staged) {
    std::vector<double> column(static_cast<std::size_t>(2 * size));
    for (Index col = 0; col < staged.cols; ++col) {
      node.merge().vector(side, block.cols.begin + col, column.data(), column.data() + size);
      store_reals(column.data() + block.rows.begin, staged.col_block({col, 1}));
    }
  });
  resident_.wait_for_uploads(uploader_);
  const Range top{0, first.rows};
  const Range bottom{first.rows, second.rows};
  resident_.multiply(first, merge.row_block(top), result.row_block(top), Accumulate::no);
  resident_.multiply(second, merge.row_block(bottom), result.row_block(bottom), Accumulate::no);
  return result;
}

}  // namespace blastoff
