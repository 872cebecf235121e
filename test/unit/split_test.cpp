#include "core/split.h"

#include <gmock/gmock.h>

#include "routines/trial_call.h"

namespace blastoff {
namespace {

Level3Task task_of(const Trial& trial) { return std::get<Level3Task>(demand_of(trial).load); }

double elements_written_by(const Level3Task& task) {
  const HostMatrix& output = std::get<Update>(task).c;
  Index count = 0;
  for (Index col = 0; col < output.cols; ++col) count += output.col_block({col, 1}).stored_part().rows.size;
  return static_cast<double>(count);
}

TEST(SplitTask, ATriangleIsCutByAreaAndSoIsWhatThatLeaves) {
  constexpr double kTriangle = 4096.0 * 4097 / 2;
  for (const char* flags : {"ln", "un"}) {
    const auto halves = split_task(task_of({RoutineId::dsyrk, {4096, 100}, flags}), {1, 1});
    double total = 0;
    for (const Part& half : halves) {
      for (const Part& quarter : split_task(half.task, {1, 1})) {
        EXPECT_NEAR(elements_written_by(quarter.task) / kTriangle, 0.25, 0.02) << flags;
        EXPECT_NEAR(elements_written_by(quarter.task) / kTriangle, half.share * quarter.share, 0.001) << flags;
        total += elements_written_by(quarter.task);
      }
    }
    EXPECT_EQ(total, kTriangle) << flags;
  }
}

TEST(SplitTask, GroupsOfOneProductAreSharedByTheirWork) {
  Batches groups;
  for (const Index depth : {300, 100, 100, 100}) {
    const Update product = std::get<Update>(task_of({RoutineId::dgemm, {8, 8, depth}}));
    groups.push_back({product, {std::ssize(groups), 1}, {}, {}, {}});
  }
  const auto parts = split_task(groups, {1, 0, 1});
  ASSERT_EQ(parts.size(), 2);
  EXPECT_EQ(parts[1].worker, 2);
  EXPECT_EQ(parts[1].share, 0.5);
  EXPECT_EQ(std::get<Batches>(parts[0].task).size(), 1);
  EXPECT_EQ(std::get<Batches>(parts[1].task).front().products.begin, 1);
}

TEST(SplitTask, AThinOutputStaysWhole) {
  const auto parts = split_task(task_of({RoutineId::dgemm, {64, 64, 9999}}), {1, 1});
  ASSERT_EQ(parts.size(), 1);
  EXPECT_EQ(parts[0].share, 1);
}

}  // namespace
}  // namespace blastoff
