#include "routines/level3/streamed_solve.h"

#include "routines/level3/update_plan.h"

namespace blastoff {
namespace {

// A panel's solve is a chain of dependent kernels, and only this many columns fill the device during each.
constexpr Index kLeastBlockWidth = 4096;
constexpr Index kMostBlocks = 8;
// Also the depth of the products, which reach full speed there. In double complex, half of it does.
constexpr Index kLeastPanelHeight = 512;

struct SolveBuffers {
  Operand a;
  // For one block of columns each. The second pair is used only if there are several blocks.
  std::array<DeviceAddress, 2> b{};
  std::array<DeviceAddress, 2> x{};
  std::size_t sets = 1;
};

// In the order in which they are solved.
std::vector<Range> panels_of(const Solve& solve) {
  const Index height = kLeastPanelHeight / (solve.b.precision == Precision::z ? 2 : 1);
  std::vector<Range> panels = blastoff::panels_of(solve.order(), height, kDiagonalBlock);
  for (Range& panel : panels) panel = solve.rows_at(panel);
  return panels;
}

MemoryPlan memory_for(const Solve& solve, const Packing& packing, Index block_width, SolveBuffers& buffers,
                      DeviceBlas& blas) {
  const HostMatrix block = solve.b.col_block({0, block_width}).as_stored();
  MemoryPlan memory;
  buffers.a.plan(memory);
  if (solve.order() > kDiagonalBlock) {
    const Index tallest = std::ranges::max(panels_of(solve), {}, &Range::size).size;
    blas.plan(memory, packing, block.precision, block.rows, block.cols, tallest);
  }
  buffers.sets = block_width < solve.b.cols ? 2 : 1;
  for (std::size_t set = 0; set < buffers.sets; ++set) {
    memory.add(buffers.b[set], block.bytes());
    memory.add(buffers.x[set], block.bytes());
  }
  return memory;
}

}  // namespace

std::optional<Index> StreamedSolve::plan(const Solve& solve, const Packing& packing, const MemoryLimits& limits) {
  const Index cols = solve.b.cols;
  const Index least = solve.order() <= kDiagonalBlock ? 1 : solve.order() / 4;
  Index width = even_part(cols, std::max({kLeastBlockWidth, solve.order(), cols / kMostBlocks}));
  SolveBuffers buffers{{solve.a}};
  DeviceBlas blas;
  while (!memory_for(solve, packing, width, buffers, blas).fits(limits)) {
    if (width <= least) return {};
    width = even_part(cols, width / 2);
  }
  return width;
}

void StreamedSolve::start() {
  list_chunks();
  SolveBuffers buffers{{solve_.a}};
  MemoryPlan memory = memory_for(solve_, kernels_.packing(), block_width_, buffers, blas_);
  use_kept(buffers.a, memory);
  allocate(memory);
  blas_.start(kernels_, triangles_, compute_stream(0));
  const std::vector<Range> panels = panels_of(solve_);
  const DeviceMatrix a = buffers.a.device;
  if (verify_) {
    // A row takes at most one product from each earlier diagonal block, and then the substitution in its own.
    const Index stores = solve_.order() / kDiagonalBlock + std::min(solve_.order(), triangles_.solve_order());
    check_.emplace(device_.pool, solve_, Arithmetic{solve_.b.precision, kernels_.variant().sum_type, stores});
  }

  std::size_t block_number = 0;
  for (const Range cols : split(solve_.b.cols, block_width_)) {
    Turn& turn = begin_turn(buffers.sets, panels.size());
    const HostMatrix user = solve_.b.col_block(cols);
    const std::size_t set = block_number++ % buffers.sets;
    const DeviceMatrix b = user.copy_at(buffers.b[set]);
    const DeviceMatrix x = user.copy_at(buffers.x[set]);
    blas_.clear(x);
    for (const Range rows : panels) {
      // Scaling comes first, as in reference BLAS: it may be what keeps the solution from overflowing.
      device_.operands.acquire(Operand{user, Access::update, b}.row_block(rows), solve_.alpha);
      if (cols.begin == 0) device_.operands.acquire(buffers.a.col_block(rows));
      device_.operands.on_arrival([=, this, &turn](const cl::Event& uploaded) {
        const DeviceMatrix panel = x.row_block(rows);
        blas_.wait_for(uploaded);
        const cl::Event solved = blas_.solve(a.block({rows, rows}), b.row_block(rows), panel);
        launched(turn, solved, download_of({rows, cols}, panel));
        if (const Range rest = solve_.rows_after(rows); rest.size > 0) {
          blas_.multiply(a.block({rest, rows}), panel, x.row_block(rest), Accumulate::subtract);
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

bool StreamedSolve::settle(Index chunks_written) noexcept {
  if (chunks_written == 0) return false;
  drop_written(chunks_, chunks_written);
  remainder_.unwritten = std::move(chunks_);
  return true;
}

}  // namespace blastoff
