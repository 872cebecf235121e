#pragma once

#include "core/range.h"

namespace blastoff {

// Goes through a pipeline's downloads in order, after a failure, and tells what each did not write.
class Unwritten {
 public:
  explicit Unwritten(Index chunks_written) : chunks_to_skip_(chunks_written) {}

  // Whether nothing of the downloads still to come was written.
  bool is_all_the_rest() const { return chunks_to_skip_ == 0; }
  // The unwritten chunks of the next download, in order. Whole columns are joined: thin products run slowly.
  std::vector<Block> of_next(const std::vector<Block>& chunks);

 private:
  Index chunks_to_skip_;
};

}  // namespace blastoff
