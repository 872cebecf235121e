// What is left of a call after a device has written part of its output. The process may be out of memory by then,
// so nothing here allocates.
#pragma once

#include <list>

#include "core/decompose.h"

namespace blastoff {

// For each of a pipeline's downloads, blocks of the output as it is stored, in the order in which they are written.
using BlockLists = std::vector<std::vector<Block>>;

// Takes the first `written` chunks out of `chunks`. Whole columns of a download are joined, because thin products
// run slowly.
void drop_written(BlockLists& chunks, Index written) noexcept;

// Work that is still to do.
struct Remainder {
  Level3Task task;
  BlockLists unwritten{};    // If there are any lists, the task is an update or a solve, and only these are left.
  Batches later_products{};  // If the task is the product at which a batched call stopped.

  bool is_whole_task() const { return unwritten.empty(); }

  // Visits the work in order, as alternatives of Level3Task.
  template <class Visitor>
  void for_each_task(Visitor visit) const {
    if (is_whole_task()) return std::visit(visit, task);
    for (const std::vector<Block>& download : unwritten) {
      for (const Block& block : download) {
        if (const auto* solve = std::get_if<Solve>(&task)) {
          decompose_block(*solve, solve->b.transposed ? block.transpose() : block, visit);
        } else {
          visit(std::get<Update>(task).restricted_to(block));
        }
      }
    }
    if (!later_products.empty()) visit(later_products);
  }
};

// A list, because splicing needs no memory.
using Remainders = std::list<Remainder>;

}  // namespace blastoff
