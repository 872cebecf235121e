#include <gmock/gmock.h>

#include <map>

#include "policy/size_rule.h"

namespace blastoff {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Settings settings_from(const std::map<std::string, std::string>& variables) {
  return read_settings(
      [&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; });
}

bool offloads(const Settings& settings, Index rows, Index cols, Index depth, RoutineId id = RoutineId::dgemm) {
  using enum Parameter;
  Call call(id, true);
  for (const Parameter leading : {lda, ldb, ldc}) call.set(leading, std::max({rows, cols, depth}));
  for (const Parameter increment : {incx, incy}) call.set(increment, 1);
  for (const Parameter flag : {side, uplo, trans_a, trans_b, diag}) call.set(flag, values_of(flag).first);
  for (const auto& [size, value] : {std::pair{m, rows}, {n, cols}, {k, depth}}) call.set(size, value);
  const bool offload = decide(settings, id, to_job(call)).offload;
  EXPECT_TRUE(!offload || call.work_bound() >= least_offloaded_work(settings, id))
      << "the shim's gate would hide this call";
  return offload;
}

TEST(Settings, ValuesMayHaveAnyCaseAndStraySpace) {
  const Settings settings =
      settings_from({{"BLASTOFF_MODE", " GPU\r"}, {"BLASTOFF_LOG", "Offload"}, {"BLASTOFF_LOG_FORMAT", ""}});
  EXPECT_EQ(settings.problems, "");
  EXPECT_EQ(settings.mode, Mode::gpu);
  EXPECT_EQ(settings.log, LogLevel::offload);
  EXPECT_EQ(settings.log_format, LogFormat::text);
}

TEST(Settings, EveryBadValueIsNamedWithWhatWouldDo) {
  const Settings settings = settings_from({{"BLASTOFF_MODE", "fast"}, {"BLASTOFF_THRESHOLD_ZGEMM", "-3"}});
  EXPECT_THAT(settings.problems, AllOf(HasSubstr("BLASTOFF_MODE is 'fast' but must be auto, cpu or gpu"),
                                       HasSubstr("BLASTOFF_THRESHOLD_ZGEMM is '-3'")));
  EXPECT_FALSE(offloads(settings, 9000, 9000, 9000));
}

TEST(Settings, MemoryCaps) {
  constexpr Index kDevice = Index{8} << 30;
  const std::map<std::string, Index> good{{"2GiB", Index{2} << 30}, {"1.5 gb", 1'500'000'000},
                                          {"512M", 512 << 20},      {"50%", kDevice / 2},
                                          {"4096", 4096},           {"99999999TiB", kDevice}};
  for (const auto& [text, bytes] : good) {
    EXPECT_EQ(settings_from({{"BLASTOFF_DEVICE_MEMORY", text}}).device_memory.value().bytes(kDevice), bytes)
        << text;
  }
  for (const char* text : {"0", "-1GiB", "101%", "GiB", "2 lots", "1.2.3", "nan", "1e9"}) {
    EXPECT_THAT(settings_from({{"BLASTOFF_DEVICE_MEMORY", text}}).problems, HasSubstr(text));
  }
}

TEST(Settings, ClblastVariablesCountOnlyWithoutOurOwn) {
  EXPECT_EQ(settings_from({}).device, "auto");
  EXPECT_EQ(settings_from({{"CLBLAST_PLATFORM", "1"}}).device, "1:0");
  EXPECT_EQ(settings_from({{"CLBLAST_DEVICE", "2"}}).device, "0:2");
  EXPECT_EQ(settings_from({{"CLBLAST_PLATFORM", "1"}, {"BLASTOFF_DEVICE", "H100"}}).device, "H100");
}

TEST(Settings, TheCacheIsNeverRelativeByDefault) {
  EXPECT_EQ(settings_from({{"XDG_CACHE_HOME", "/x"}, {"HOME", "/h"}}).cache_dir, "/x/blastoff");
  EXPECT_EQ(settings_from({{"XDG_CACHE_HOME", "x"}, {"HOME", "/h"}}).cache_dir, "/h/.cache/blastoff");
  EXPECT_EQ(settings_from({}).cache_dir, "");
}

TEST(SizeRule, ByDefaultOnlyLargeAndThickProductsGo) {
  const Settings settings = settings_from({});
  EXPECT_TRUE(offloads(settings, 1024, 1024, 1024));
  EXPECT_TRUE(offloads(settings, 100000, 512, 512));
  EXPECT_FALSE(offloads(settings, 1023, 1024, 1024));
  EXPECT_FALSE(offloads(settings, 50000, 50000, 16));
  EXPECT_FALSE(offloads(settings, 64, 64, 10'000'000));
}

TEST(SizeRule, AThresholdIsExactAndARoutinesOwnComesFirst) {
  const Settings settings = settings_from({{"BLASTOFF_THRESHOLD", "100"}, {"BLASTOFF_THRESHOLD_SGEMM", "10"}});
  EXPECT_TRUE(offloads(settings, 1000, 1000, 1));
  EXPECT_FALSE(offloads(settings, 999, 1001, 1));
  EXPECT_TRUE(offloads(settings, 10, 10, 10, RoutineId::sgemm));
  EXPECT_FALSE(offloads(settings, 10, 10, 9, RoutineId::sgemm));
}

TEST(SizeRule, WorkIsCountedInMultiplyAdds) {
  const Settings settings = settings_from({{"BLASTOFF_THRESHOLD", "100"}});
  struct Boundary {
    RoutineId id;
    Index m;
    Index least_n;
    Index k;
  };
  for (const auto& [id, m, n, k] : std::vector<Boundary>{{RoutineId::dsymm, 200, 25, 0},
                                                         {RoutineId::ztrsm, 199, 51, 0},
                                                         {RoutineId::ssyrk, 0, 1000, 2},
                                                         {RoutineId::cher2k, 0, 1000, 1},
                                                         {RoutineId::dgemv, 1000, 1000, 0},
                                                         {RoutineId::dsyr2, 1000, 1000, 0},
                                                         {RoutineId::ddot, 0, 1'000'000, 0}}) {
    EXPECT_TRUE(offloads(settings, m, n, k, id)) << routine(id).name.data();
    EXPECT_FALSE(offloads(settings, m, n - 1, k, id)) << routine(id).name.data();
  }
}

TEST(SizeRule, LevelsOneAndTwoGoOnlyWhenAskedAndScalarsNever) {
  const Settings forced = settings_from({{"BLASTOFF_MODE", "gpu"}});
  for (const RoutineId id : {RoutineId::dgemv, RoutineId::ddot}) {
    EXPECT_FALSE(offloads(settings_from({}), 1 << 20, 1 << 20, 0, id));
    EXPECT_TRUE(offloads(forced, 1, 1, 0, id));
  }
  EXPECT_FALSE(offloads(forced, 1, 1, 1, RoutineId::drotg));
}

TEST(SizeRule, ModesOverrideThresholds) {
  EXPECT_TRUE(offloads(settings_from({{"BLASTOFF_MODE", "gpu"}, {"BLASTOFF_THRESHOLD", "100"}}), 1, 1, 1));
  EXPECT_FALSE(offloads(settings_from({{"BLASTOFF_MODE", "gpu"}}), 5, 5, 0));
  EXPECT_FALSE(offloads(settings_from({{"BLASTOFF_MODE", "cpu"}, {"BLASTOFF_THRESHOLD", "1"}}), 5000, 5000, 5000));
}

}  // namespace
}  // namespace blastoff
