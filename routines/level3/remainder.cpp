#include "routines/level3/remainder.h"

namespace blastoff {
namespace {

Range spanning(Range one, Range other) {
  return Range::between(std::min(one.begin, other.begin), std::max(one.end(), other.end()));
}

void drop_from_download(std::vector<Block>& chunks, Index written) {
  auto rest = chunks.begin() + written;
  // A column that is longer than a chunk may be half written, and its other chunks stay as they are.
  while (written > 0 && rest != chunks.end() && rest->cols.begin == rest[-1].cols.begin) ++rest;
  if (rest != chunks.end()) {
    for (auto next = rest + 1; next != chunks.end(); ++next)
      *rest = {spanning(rest->rows, next->rows), spanning(rest->cols, next->cols)};
    chunks.erase(rest + 1, chunks.end());
  }
  chunks.erase(chunks.begin(), chunks.begin() + written);
}

}  // namespace

void drop_written(BlockLists& chunks, Index written) noexcept {
  for (std::vector<Block>& download : chunks) {
    const Index of_download = std::min(written, std::ssize(download));
    drop_from_download(download, of_download);
    written -= of_download;
  }
}

}  // namespace blastoff
