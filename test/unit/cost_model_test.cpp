#include "policy/cost_model.h"

#include <gmock/gmock.h>

#include <random>

#include "policy/start_up.h"
#include "routines/trial_call.h"

namespace blastoff {
namespace {

// Imagined hardware. Its times follow other formulas than the model's: roof lines, whole waves of tiles, and
// threads that narrow shapes cannot use.
struct Machine {
  const char* name;
  int threads;
  double link_bytes_per_second;
  double single_flops;
  double double_flops;
  double compute_units;

  struct Counts {
    double flops;
    double bytes_up;
    double bytes_down;
    double rows;
    double cols;
    bool doubles;
  };

  static Counts counts_of(const Trial& trial) {
    const Routine& row = routine(trial.routine);
    const auto size = [&](std::size_t i) { return static_cast<double>(trial.sizes.at(i)); };
    const auto element = static_cast<double>(element_bytes(row.precision));
    const double per_product = is_complex(row.precision) ? 8 : 2;
    const double m = size(0);
    const double n = size(1);
    if (row.operation == Operation::gemm) {
      return {per_product * m * n * size(2), element * (m + n) * size(2), element * m * n, m, n,
              is_double(row.precision)};
    }
    if (row.operation == Operation::syrk) {
      return {per_product * m * m * n / 2, element * m * n, element * m * m / 2, m, m, is_double(row.precision)};
    }
    return {per_product * m * m * n / 2, element * m * (m / 2 + n), element * m * n, m, n,
            is_double(row.precision)};
  }

  double cpu_seconds(const Trial& trial) const {
    const Counts counts = counts_of(trial);
    const double used = std::clamp(std::max(counts.rows, counts.cols) / 32, 1.0, static_cast<double>(threads));
    const double memory = (counts.bytes_up + counts.bytes_down) / (12e9 * std::min(used, 4.0));
    return (used > 1 ? 10e-6 : 0) + std::max(memory, counts.flops / (used * (counts.doubles ? 45e9 : 90e9))) +
           memory / 3;
  }

  double gpu_seconds(const Trial& trial) const {
    const Counts counts = counts_of(trial);
    const double tile_rows = is_complex(routine(trial.routine).precision) ? 64 : 128;
    const double tiles = std::ceil(counts.rows / tile_rows) * std::ceil(counts.cols / 128);
    // A deep product with few tiles shares each among several compute units.
    const double depth = counts.flops / (2 * counts.rows * counts.cols);
    const bool is_sliced =
        routine(trial.routine).operation != Operation::trsm && routine(trial.routine).operation != Operation::trmm;
    const double sharing = is_sliced ? std::max(1.0, std::floor(std::min(compute_units / tiles, depth / 512))) : 1;
    const double idle =
        std::ceil(tiles / compute_units) * compute_units / sharing * tile_rows * 128 / (counts.rows * counts.cols);
    const double kernel = counts.flops * idle / (counts.doubles ? double_flops : single_flops);
    const double copies = (counts.bytes_up + counts.bytes_down) / link_bytes_per_second;
    return 120e-6 + std::max(kernel, copies) + std::min(kernel, copies) / 4;
  }
};

const Machine kDataCentre{"a data-centre GPU", 16, 45e9, 55e12, 55e12, 132};
const Machine kSlowFp64{"a gaming GPU, with FP64 at 1/64", 16, 22e9, 20e12, 0.31e12, 46};
const Machine kSlowFp64OneThread{"the same beside one thread", 1, 22e9, 20e12, 0.31e12, 46};
const Machine kWeak{"an integrated GPU", 8, 8e9, 0.3e12, 0.07e12, 3};
const Machine kWeakOneThread{"the same beside one thread", 1, 8e9, 0.3e12, 0.07e12, 3};

Trial random_trial(std::mt19937& random) {
  const std::array operations{Operation::gemm, Operation::gemm, Operation::syrk, Operation::trsm};
  Trial trial{routine_for(operations[random() % 4], static_cast<Precision>(random() % 4)), {}};
  trial.sizes.resize(parameters_of_kind(routine(trial.routine), Kind::size).size());
  for (Index& size : trial.sizes) size = std::llround(8 * std::pow(2048, static_cast<double>(random()) / 0x1p32));
  return trial;
}

// As a quick calibration gives it: a few hundred short calls, with noise and the odd spoilt one. It passes through
// its text form.
Profile profile_of(const Machine& machine) {
  std::mt19937 random(1);
  const auto timings = [&](auto seconds_of) {
    std::vector<Timing> found;
    while (found.size() < 250) {
      const Trial trial = random_trial(random);
      const double seconds = (machine.*seconds_of)(trial);
      const double noise = random() % 40 == 0 ? 5 : 1 + static_cast<double>(random()) / 0x1p32 / 8;
      if (demand_of(trial).work > 0x1p18 && seconds < (found.size() < 20 ? 0.02 : 0.003))
        found.push_back({trial, seconds * noise});
    }
    return found;
  };
  return parse_profile(
      format_profile({CpuProfile{"cpu", "blas", machine.threads, timings(&Machine::cpu_seconds)},
                      DeviceProfile{"gpu",
                                    "",
                                    0.4,
                                    8e9,
                                    {machine.single_flops, machine.single_flops / machine.compute_units},
                                    {machine.double_flops, machine.double_flops / machine.compute_units},
                                    timings(&Machine::gpu_seconds)}}),
      workload_of_trial);
}

struct Chooser {
  explicit Chooser(const Profile& profile) : cpu(profile.cpu.value()), device(profile.device.value()) {}

  Prediction predict(const Trial& trial) const { return blastoff::predict(cpu, device, demand_of(trial)); }
  bool offloads(const Trial& trial, Index shared_by = 1) const {
    return demand_of(trial).work >= default_least_work(trial.routine) &&
           predict(trial).objection(shared_by) == nullptr;
  }

  CpuModel cpu;
  DeviceModel device;
};

TEST(CostModel, ChoosesWellOnCallsThatItHasNotSeen) {
  constexpr int kCalls = 2000;
  for (const Machine& machine : {kDataCentre, kSlowFp64, kSlowFp64OneThread, kWeak, kWeakOneThread}) {
    const Chooser chooser(profile_of(machine));
    std::mt19937 random(2);
    int near_best = 0;
    double worst_against_cpu = 0;
    for (int i = 0; i < kCalls; ++i) {
      const Trial trial = random_trial(random);
      const double cpu = machine.cpu_seconds(trial);
      const double gpu = machine.gpu_seconds(trial);
      const double chosen = chooser.offloads(trial) ? gpu : cpu;
      near_best += chosen <= 1.1 * std::min(cpu, gpu) ? 1 : 0;
      worst_against_cpu = std::max(worst_against_cpu, chosen / cpu);
    }
    EXPECT_GE(near_best, kCalls * 95 / 100) << machine.name;
    EXPECT_LE(worst_against_cpu, 1.15) << machine.name;
  }
}

TEST(CostModel, PrecisionsAndShapesGoTheirOwnWays) {
  const Trial single{RoutineId::sgemm, {8192, 8192, 8192}};
  const Trial dual{RoutineId::dgemm, {8192, 8192, 8192}};
  EXPECT_TRUE(Chooser(profile_of(kSlowFp64)).offloads(single));
  EXPECT_FALSE(Chooser(profile_of(kSlowFp64)).offloads(dual));
  EXPECT_TRUE(Chooser(profile_of(kSlowFp64OneThread)).offloads(dual));
  EXPECT_FALSE(Chooser(profile_of(kWeak)).offloads(single));
  EXPECT_FALSE(Chooser(profile_of(kSlowFp64)).offloads({RoutineId::sgemm, {16384, 16384, 8}}));

  Profile no_fp64 = profile_of(kDataCentre);
  no_fp64.device->double_speed = {};
  EXPECT_TRUE(Chooser(no_fp64).offloads(single));
  EXPECT_STREQ(Chooser(no_fp64).predict(dual).objection(1), "the device cannot do this precision");
}

TEST(CostModel, SharingAndATinyMemoryCapCountAgainstTheDevice) {
  Profile profile = profile_of(kDataCentre);
  const Trial trial{RoutineId::dgemm, {2048, 2048, 2048}};
  EXPECT_TRUE(Chooser(profile).offloads(trial));
  EXPECT_FALSE(Chooser(profile).offloads(trial, 16));
  const Trial large{RoutineId::dgemm, {16384, 16384, 16384}};
  const double roomy = Chooser(profile).predict(large).gpu_seconds;
  profile.device->memory_bytes = 32 << 20;
  EXPECT_GT(Chooser(profile).predict(large).gpu_seconds, 3 * roomy);
}

TEST(CostModel, ABatchOfTinyProductsIsNotMistakenForWork) {
  const Chooser chooser(profile_of(kDataCentre));
  EXPECT_FALSE(chooser.offloads({RoutineId::dgemm_batch_strided, {8, 8, 8, 100'000}}));
  EXPECT_TRUE(chooser.offloads({RoutineId::dgemm_batch_strided, {1024, 1024, 1024, 100}}));
}

TEST(Profile, AFaultIsNamed) {
  const std::string good =
      format_profile({.cpu = CpuProfile{"", "", 1, {{{RoutineId::dgemm, {8, 9, 10}, "nt"}, 0.5}}}});
  for (const auto& [from, to, message] :
       std::vector<std::array<std::string, 3>>{{"\"format\": 1", "\"format\": 2", "format is not 1"},
                                               {"dgemm", "dgemv", "timing 1"},
                                               {"9, ", "", "timing 1"},
                                               {"nt", "nx", "timing 1"},
                                               {"5.000e-01", "-1", "timing 1"},
                                               {"threads", "thread", "'threads' not found"},
                                               {"]\n  }", "", "parse error at line"}}) {
    std::string text = good;
    text.replace(text.find(from), from.size(), to);
    EXPECT_THAT([&] { parse_profile(text, workload_of_trial); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(message)))
        << text;
  }
}

// Plays a process that repeats one call, with a start-up that overlaps whatever runs on the CPU.
TEST(StartUp, IsNeverBegunForLittleWorkAndCostsOneAtMost) {
  for (const double start_up : {0.05, 0.4, 2.0}) {
    for (const double cpu : {0.001, 0.04, 0.29, 0.5, 3.0}) {
      for (const double speed_up : {1.3, 50.0}) {
        StartUpAccount account;
        double clock = 0;
        std::optional<double> ready_at;
        StartUpStep step{};
        for (int calls = 1; calls * cpu < 8; ++calls) {
          const double work = calls * cpu;
          step = account.add({cpu, cpu / speed_up}, start_up);
          if (step != StartUpStep::postpone && !ready_at) ready_at = clock + start_up;
          clock = step == StartUpStep::proceed ? std::max(clock, *ready_at) + cpu / speed_up : clock + cpu;
          ASSERT_TRUE(work >= 0.3 || !ready_at);
          ASSERT_LE(clock, work + 1e-9) << "a call was waited for that did not repay it";
          ASSERT_LE(ready_at.value_or(0), work + start_up) << "exiting now would lose more than one start-up";
        }
        EXPECT_EQ(step, StartUpStep::proceed);
      }
    }
  }
}

TEST(StartUp, ThreadsThatTakeTurnsOnTheCpusPayTogether) {
  const auto calls_on_cpu = [](const Crowd& crowd) {
    StartUpAccount account;
    int calls = 0;
    while (account.add({0.01, 0.001}, 0.5, crowd) != StartUpStep::proceed) ++calls;
    return calls;
  };
  EXPECT_NEAR(calls_on_cpu({}), 44 + 50, 1);
  // Sixteen threads have missed 0.4 s after three calls each. Start-up then takes as long as 50 calls.
  EXPECT_NEAR(calls_on_cpu({.threads_so_far = 16, .calls_on_own_cpus = 16}), 3 + 50, 1);
  EXPECT_NEAR(calls_on_cpu({.threads_so_far = 16, .calls_on_own_cpus = 1}), 3 + 50.0 / 16, 1);
  EXPECT_GT(calls_on_cpu({.processes = 16, .calls_on_machine = 16}), 400);
}

TEST(Observations, OverruleTheModelAtTheirOwnShapeAndFadeWithDistance) {
  const auto load = [](RoutineId id, const std::vector<Index>& sizes) { return *workload_of_trial({id, sizes}); };
  const Workload seen = load(RoutineId::dgemm, {900, 900, 900});
  const CpuModel plain = CpuModel::assumed(4);
  const CpuModel taught(
      {.processor = "", .library = "", .threads = 4, .observed = {{{}, 10 * plain.seconds(seen), seen}}});
  const auto factor = [&](const Workload& other) { return taught.seconds(other) / plain.seconds(other); };
  EXPECT_NEAR(factor(seen), 10, 0.01);
  EXPECT_NEAR(factor(load(RoutineId::dgemm, {1800, 1800, 1800})), std::sqrt(10), 0.3);
  EXPECT_NEAR(factor(load(RoutineId::dgemm, {20000, 20000, 20})), 1, 0.01);
  EXPECT_EQ(factor(load(RoutineId::dgetrf, {900, 900})), 1);
}

}  // namespace
}  // namespace blastoff
