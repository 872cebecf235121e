#include <gtest/gtest.h>

#include <random>

#include "routines/level3/update_plan.h"

namespace blastoff {
namespace {

constexpr Packing kPacking{.tile = 128, .step = 16, .real_bytes = 8};
constexpr Index kGiB = Index{1} << 30;

Update product(Precision precision, Index m, Index n, Index k, bool a_transposed = false,
               bool b_transposed = false) {
  const auto matrix = [&](Index rows, Index cols, bool transposed) {
    return HostMatrix{nullptr, precision, rows, cols, transposed ? cols : rows, transposed};
  };
  return {{1, matrix(m, k, a_transposed), matrix(k, n, b_transposed)}, 0, matrix(m, n, false)};
}

// Each tile must extend the finished rectangle by its own panel, and start on a sliver.
void expect_steps_to_cover(const UpdatePlan& plan, const Block& block) {
  Index rows = 0;
  Index cols = 0;
  for (const Step& step : plan.steps(block)) {
    const bool uploads_a = step.a_panel.size > 0;
    const Range panel = uploads_a ? step.a_panel : step.b_panel;
    Index& grown = uploads_a ? rows : cols;
    const Range along = uploads_a ? step.tile.rows : step.tile.cols;
    const Range across = uploads_a ? step.tile.cols : step.tile.rows;
    EXPECT_EQ(std::pair(panel.begin, panel.begin % kPacking.tile), std::pair(grown, Index{0}));
    EXPECT_EQ(std::pair(along.begin, along.size), std::pair(panel.begin, panel.size));
    EXPECT_EQ(std::pair(across.begin, across.size), std::pair(Index{0}, uploads_a ? cols : rows));
    grown = panel.end();
  }
  EXPECT_EQ(std::pair(rows, cols), std::pair(block.rows.size, block.cols.size));
}

TEST(UpdatePlan, CoversTheProductWithinTheLimits) {
  std::minstd_rand random(7);
  const auto log_uniform = [&](double low, double high) {
    return static_cast<Index>(std::exp2(std::uniform_real_distribution(low, high)(random)));
  };
  for (int trial = 0; trial < 300; ++trial) {
    const Update update = product(static_cast<Precision>(trial % 4), log_uniform(0, 16), log_uniform(0, 16),
                                  log_uniform(0, 22), trial % 3 == 0, trial % 5 == 0);
    const MemoryLimits limits{log_uniform(23, 36), log_uniform(22, 34)};
    const UpdatePlan plan = UpdatePlan::make(update, kPacking, limits).value();
    UpdateBuffers buffers;
    Index total = 0;
    const MemoryPlan memory = plan.memory_for(buffers);
    for (const MemoryPlan::Request& request : memory.requests()) {
      EXPECT_LE(request.bytes, limits.buffer_bytes);
      total += request.bytes;
    }
    EXPECT_LE(total, limits.total_bytes);
    EXPECT_EQ(plan.slabs().back().end(), update.depth());

    const std::vector<Block> blocks = plan.blocks();
    Index area = 0;
    for (const Block& block : blocks) area += block.rows.size * block.cols.size;
    EXPECT_EQ(area, update.c.rows * update.c.cols);
    expect_steps_to_cover(plan, blocks.front());
    expect_steps_to_cover(plan, blocks.back());
  }
}

TEST(UpdatePlan, UploadsOnceWhileCFits) {
  const Update update = product(Precision::d, 16384, 16384, 16384);
  const UpdatePlan roomy = UpdatePlan::make(update, kPacking, {72 * kGiB, 20 * kGiB}).value();
  EXPECT_EQ(roomy.blocks().size(), 1U);
  EXPECT_EQ(UpdatePlan::make(update, kPacking, {4 * kGiB, 4 * kGiB}).value().blocks().size(), 1U);
}

TEST(UpdatePlan, LeadsWithAThinSlabWhenKernelsOutlastUploads) {
  const auto depths = [](Index n) {
    const UpdatePlan plan =
        UpdatePlan::make(product(Precision::d, n, n, 8192), kPacking, {72 * kGiB, 20 * kGiB}).value();
    std::vector<Index> sizes;
    for (const Range slab : plan.slabs()) sizes.push_back(slab.size);
    UpdateBuffers buffers;
    const std::vector<MemoryPlan::Request> requests = plan.memory_for(buffers).requests();
    for (std::size_t set = 0; set < sizes.size(); ++set)
      EXPECT_EQ(std::ranges::find(requests, &buffers.inputs[set].a, &MemoryPlan::Request::address)->bytes,
                n * sizes[set] * 8);
    return sizes;
  };
  EXPECT_EQ(depths(4096), (std::vector<Index>{8192}));
  EXPECT_EQ(depths(16384), (std::vector<Index>{2048, 6144}));
}

TEST(UpdatePlan, GivesTheSlabsOfADeepProductOneTileEach) {
  const MemoryLimits limits{72 * kGiB, 20 * kGiB, 3 << 20};
  const UpdatePlan plan =
      UpdatePlan::make(product(Precision::z, 600, 600, 200'000, true), kPacking, limits).value();
  EXPECT_GT(plan.slabs().size(), 100U);
  EXPECT_EQ(
      std::ranges::count_if(plan.steps(plan.blocks().front()), [](const Step& step) { return !step.tile.empty(); }),
      1);
}

TEST(UpdatePlan, TakesMoreThan32BitsOfElements) {
  const UpdatePlan plan =
      UpdatePlan::make(product(Precision::s, 5 * kGiB, 2, 2), kPacking, {8 * kGiB, 2 * kGiB}).value();
  EXPECT_EQ(plan.blocks().back().rows.end(), Index{5} << 30);
}

TEST(UpdatePlan, RefusesACapBelowOneTile) {
  EXPECT_FALSE(UpdatePlan::make(product(Precision::d, 1000, 1000, 1000), kPacking, {100'000, kGiB}));
}

}  // namespace
}  // namespace blastoff
