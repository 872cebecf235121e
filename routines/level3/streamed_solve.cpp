#include "routines/level3/streamed_solve.h"

#include "routines/level3/update_plan.h"

namespace blastoff {
namespace {

// A panel's solve is a chain of dependent kernels, and only this many columns fill the device during each.
constexpr Index kLeastBlockWidth = 4096;
constexpr Index kMostBlocks = 8;
// Also the depth of the products, which reach full speed there. In double complex, half of it does.
constexpr Index kLeastPanelHeight = 512;

enum : std::size_t { kTriangle, kScratch, kBlocks = kScratch + std::tuple_size_v<Resident::ScratchSizes> };

// In the order in which they are solved.
std::vector<Range> panels_of(const Solve& solve) {
  const Index height = kLeastPanelHeight / (solve.b.precision == Precision::z ? 2 : 1);
  std::vector<Range> panels = blastoff::panels_of(solve.order(), height, kDiagonalBlock);
  for (Range& panel : panels) panel = solve.rows_at(panel);
  return panels;
}

Resident::ScratchSizes scratch_sizes(const Solve& solve, const Packing& packing, Index block_width) {
  if (solve.order() <= kDiagonalBlock) return {};
  const HostMatrix block = solve.b.col_block({0, block_width}).as_stored();
  const Index tallest = std::ranges::max(panels_of(solve), {}, &Range::size).size;
  return Resident::scratch_sizes(packing, block.precision, block.rows, block.cols, tallest);
}

std::vector<Index> buffer_sizes(const Solve& solve, const Packing& packing, Index block_width) {
  const HostMatrix block = solve.b.col_block({0, block_width});
  const auto scratch = scratch_sizes(solve, packing, block_width);
  std::vector<Index> sizes{solve.a.bytes(), scratch[0], scratch[1], scratch[2]};
  sizes.insert(sizes.end(), block_width < solve.b.cols ? 4 : 2, block.bytes());  // B and X, once or twice.
  return sizes;
}

}  // namespace

std::optional<Index> StreamedSolve::plan(const Solve& solve, const Packing& packing, const MemoryLimits& limits) {
  const Index cols = solve.b.cols;
  const Index least = solve.order() <= kDiagonalBlock ? 1 : solve.order() / 4;
  Index width = even_part(cols, std::max({kLeastBlockWidth, solve.order(), cols / kMostBlocks}));
  while (!limits.allow(buffer_sizes(solve, packing, width))) {
    if (width <= least) return {};
    width = even_part(cols, width / 2);
  }
  return width;
}

void StreamedSolve::start() {
  list_chunks();
  const std::vector<DeviceAddress> buffers = reserve(buffer_sizes(solve_, kernels_.packing(), block_width_));
  const std::size_t sets = (buffers.size() - kBlocks) / 2;
  const std::vector<Range> panels = panels_of(solve_);
  const DeviceMatrix a = solve_.a.copy_at(buffers[kTriangle]);
  resident_.emplace(kernels_, triangles_, compute_stream(0), &buffers[kScratch],
                    scratch_sizes(solve_, kernels_.packing(), block_width_));
  if (verify_) {
    // A row takes at most one product from each earlier diagonal block, and then the substitution in its own.
    const Index stores = solve_.order() / kDiagonalBlock + std::min(solve_.order(), triangles_.solve_order());
    check_.emplace(device_.pool, solve_, Arithmetic{solve_.b.precision, kernels_.variant().sum_type, stores});
  }

  std::size_t block_number = 0;
  for (const Range cols : split(solve_.b.cols, block_width_)) {
    Turn& turn = begin_turn(sets, panels.size());
    const HostMatrix user = solve_.b.col_block(cols);
    const DeviceAddress* set = &buffers[kBlocks + block_number++ % sets * 2];
    const DeviceMatrix b = user.copy_at(set[0]);
    const DeviceMatrix x = user.copy_at(set[1]);
    resident_->clear(x);
    for (const Range rows : panels) {
      // Scaling comes first, as in reference BLAS: it may be what keeps the solution from overflowing.
      device_.uploader.push(user.row_block(rows), b.row_block(rows), solve_.alpha);
      if (cols.begin == 0) device_.uploader.push(solve_.a.col_block(rows), a.col_block(rows));
      device_.uploader.then([=, this, &turn](const cl::Event& uploaded) {
        const DeviceMatrix panel = x.row_block(rows);
        resident_->wait_for(uploaded);
        const cl::Event solved = resident_->solve(a.block({rows, rows}), b.row_block(rows), panel);
        launched(turn, solved, download_of({rows, cols}, panel));
        if (const Range rest = solve_.rows_after(rows); rest.size > 0) {
          resident_->multiply(a.block({rest, rows}), panel, x.row_block(rest), Accumulate::subtract);
        }
      });
    }
  }
}

Download StreamedSolve::download_of(const Block& tile, const DeviceMatrix& solution) {
  Download download =
      Download::merging(1, solution.as_stored(), 0, solve_.b.block(tile).as_stored(), chunks_of(tile));
  download.touch_first = {};  // B was read, so it has its pages.
  if (verify_) {
    download.check = [this, tile](const Block& chunk, const HostMatrix& staged) {
      check_->require(in_b(chunk, tile), solve_.b.transposed ? staged.transpose() : staged);
    };
  }
  return download;
}

// The CPU can take over only if rows are written in the order in which they are solved. A chunk of a transposed B
// is some of a panel's rows.
std::vector<Block> StreamedSolve::chunks_of(const Block& tile) const {
  return Download::chunks_of(solve_.b.block(tile).as_stored(), solve_.b.transposed && !solve_.a.lower);
}

Block StreamedSolve::in_b(const Block& chunk, const Block& tile) const {
  return (solve_.b.transposed ? chunk.transpose() : chunk).inside(tile);
}

void StreamedSolve::list_chunks() {
  for (const Range cols : split(solve_.b.cols, block_width_)) {
    for (const Range rows : panels_of(solve_)) {
      const Block tile{rows, cols};
      const Block stored_tile = solve_.b.transposed ? tile.transpose() : tile;
      for (Block& chunk : chunks_.emplace_back(chunks_of(tile))) chunk = chunk.inside(stored_tile);
    }
  }
}

std::optional<Remainder> StreamedSolve::remaining_after(Index chunks_written) noexcept {
  if (chunks_written == 0) return {};
  drop_written(chunks_, chunks_written);
  return Remainder{solve_, std::move(chunks_)};
}

}  // namespace blastoff
