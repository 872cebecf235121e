#include "algorithms/unwritten.h"

namespace blastoff {
namespace {

Range spanning(Range one, Range other) {
  return Range::between(std::min(one.begin, other.begin), std::max(one.end(), other.end()));
}

}  // namespace

std::vector<Block> Unwritten::of_next(const std::vector<Block>& chunks) {
  const Index written = std::min(chunks_to_skip_, std::ssize(chunks));
  chunks_to_skip_ -= written;
  auto next = chunks.begin() + written;
  std::vector<Block> parts;
  // A column that is longer than a chunk may be half written.
  for (; written > 0 && next != chunks.end() && next->cols.begin == next[-1].cols.begin; ++next)
    parts.push_back(*next);
  if (next == chunks.end()) return parts;
  Block& rest = parts.emplace_back(*next);
  for (; next != chunks.end(); ++next) rest = {spanning(rest.rows, next->rows), spanning(rest.cols, next->cols)};
  return parts;
}

}  // namespace blastoff
