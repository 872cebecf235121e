#include <gmock/gmock.h>
#include <map>

#include "policy/decision.h"
#include "routines/trial_call.h"

namespace blastoff {
namespace {

Settings default_settings() {
  return read_settings({[](const char*) -> const char* { return nullptr; }, "", {"/usr/bin/python3"}});
}

Decision decision_for(const Settings& settings, Index order, const Situation& situation) {
  const Trial trial{RoutineId::dgemm, {order, order, order}};
  return decide(settings, routine(trial.routine), demand_of(trial), situation);
}

TEST(Decide, WaitsForAProfileOnlyIfToldTo) {
  const Settings settings = default_settings();
  Situation first_run{.lacks_kernels = "not yet", .may_calibrate = true};
  const Decision decision = decision_for(settings, 60000, first_run);
  EXPECT_EQ(decision.wish, Wish::nothing);
  EXPECT_TRUE(!decision.offload && decision.lacks_kernels && decision.lacks_timings);
  first_run.waits_to_prepare = true;
  EXPECT_EQ(decision_for(settings, 60000, first_run).wish, Wish::calibrate);
  first_run.may_calibrate = false;
  EXPECT_EQ(decision_for(settings, 60000, first_run).wish, Wish::nothing);
}

TEST(Decide, ACrowdSharesItsCallsBetweenTheRoutes) {
  const Settings settings = default_settings();
  const CpuModel cpu = CpuModel::assumed(1);
  const DeviceModel device = DeviceModel::assumed();
  const auto offloads_of_1000 = [&](Index order, Index threads) {
    Situation situation{.models = {&cpu, &device}, .crowd = {threads, threads, 1, 16, 16}};
    int offloads = 0;
    for (int call = -5000; call < 1000; ++call) {
      const Decision decision = decision_for(settings, order, situation);
      situation.accounts = decision.accounts;
      offloads += call >= 0 && decision.offload ? 1 : 0;
    }
    return offloads;
  };
  EXPECT_EQ(offloads_of_1000(550, 1), 1000);
  EXPECT_THAT(offloads_of_1000(550, 16), testing::AllOf(testing::Gt(200), testing::Lt(800)));
  EXPECT_EQ(offloads_of_1000(250, 16), 0);
  EXPECT_EQ(offloads_of_1000(4000, 16), 1000);
}

TEST(Decide, OpensTheDeviceOnceEnoughHasBeenMissed) {
  const Settings settings = default_settings();
  const CpuModel cpu = CpuModel::assumed(1);
  const DeviceModel device = DeviceModel::assumed();
  Situation situation{.models = {&cpu, &device}};
  // The accounts change only in the result, so asking again changes nothing.
  for (int call = 0; call < 1000; ++call) ASSERT_FALSE(decision_for(settings, 700, situation).offload);

  int calls_on_cpu = 0;
  for (; calls_on_cpu < 1000; ++calls_on_cpu) {
    const Decision decision = decision_for(settings, 700, situation);
    if (decision.offload) break;
    situation.accounts = decision.accounts;
  }
  EXPECT_THAT(calls_on_cpu, testing::AllOf(testing::Gt(0), testing::Lt(1000)));
}

TEST(Signatures, AKeyStandsForOneParameter) {
  std::map<std::uint32_t, Parameter> seen;
  for (std::size_t id = 0; id < kRoutines.size(); ++id) {
    const ParameterList& parameters = routine(static_cast<RoutineId>(id)).signature().parameters;
    ASSERT_LT(parameters.size(), kMostArguments);
    for (std::size_t position = 0; position < parameters.size(); ++position) {
      const Parameter& parameter = parameters[position];
      const Parameter& first = seen.emplace(parameter.key, parameter).first->second;
      EXPECT_TRUE(first.name == parameter.name && first.kind == parameter.kind) << parameter.name.data();
      EXPECT_EQ(parameters.position_of(parameter.key), position) << parameter.name.data();
    }
  }
}

}  // namespace

}  // namespace blastoff
