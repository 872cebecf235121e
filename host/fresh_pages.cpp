#include "host/fresh_pages.h"

#include <sys/mman.h>
#include <unistd.h>

namespace blastoff {
namespace {

constexpr Index kHugePageBytes = Index{2} << 20;
// MADV_POPULATE_WRITE. Linux before 5.14 refuses the advice, which only costs time.
constexpr int kPopulateForWriting = 23;

std::byte* page_of(std::byte* address) {
  return address - reinterpret_cast<std::uintptr_t>(address) % page_bytes();
}

void populate(const HostMatrix& run) {
  std::byte* first = page_of(run.origin);
  madvise(first, static_cast<std::size_t>(run.at(run.rows, run.cols - 1) - first), kPopulateForWriting);
}

}  // namespace

bool has_page(std::byte* address) {
  unsigned char state = 1;
  mincore(page_of(address), 1, &state);
  return (state & 1U) != 0;
}

std::vector<Block> page_table_spans(const HostMatrix& matrix) {
  std::vector<Block> spans;
  if (matrix.bytes() < kHugePageBytes) return spans;
  const Index page_elements = kHugePageBytes / element_bytes(matrix.precision);
  for (const Range cols : split(matrix.cols, std::max<Index>(1, page_elements / matrix.ld))) {
    for (const Range rows : split(matrix.rows, page_elements)) {
      const Block stored = matrix.block({rows, cols}).stored_part().inside({rows, cols});
      if (!stored.empty()) spans.push_back(stored);
    }
  }
  return spans;
}

void get_pages(const HostMatrix& span) {
  const auto column = [&](Index col) {
    return span.block(span.col_block({col, 1}).stored_part().inside({{}, {col, 1}}));
  };
  // One fault is all that a huge page needs. If a page nearby is then resident, nothing is left to do.
  volatile std::byte* first = span.origin;
  *first = *first;
  const HostMatrix nearby = column(
      std::min(span.cols - 1, 2 * static_cast<Index>(page_bytes()) / (span.ld * element_bytes(span.precision))));
  if (has_page(nearby.at(
          std::min(nearby.rows - 1, 2 * static_cast<Index>(page_bytes()) / element_bytes(span.precision)), 0)))
    return;

  const bool has_gaps = span.is_structured() ||
                        (span.ld - span.rows) * element_bytes(span.precision) >= static_cast<Index>(page_bytes());
  if (!has_gaps) return populate(span);
  for (Index col = 0; col < span.cols; ++col) populate(column(col));
}

}  // namespace blastoff
