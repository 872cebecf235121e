#include <gmock/gmock.h>

#include <fstream>
#include <map>

#include "policy/decision.h"
#include "routines/trial_call.h"

namespace blastoff {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Settings settings_from(const std::map<std::string, std::string>& variables) {
  return read_settings(
      {[&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; },
       "",
       {"/usr/bin/python3"}});
}

Route route_of(const Settings& settings, Index rows, Index cols, Index depth, RoutineId id = RoutineId::dgemm) {
  std::vector<Index> sizes;
  for (const Parameter& size : parameters_of_kind(routine(id), Kind::size))
    sizes.push_back(size == parameter::m ? rows : size == parameter::n ? cols : size == parameter::k ? depth : 0);
  const Call call = arguments_of({id, sizes});
  const Decision decision = decide(settings, routine(id), make_job(call)->demand(), {});
  const Route route = decision.needs_models ? Route::automatic : decision.offload ? Route::gpu : Route::cpu;
  EXPECT_TRUE(route == Route::cpu || call.work_bound() >= least_offloaded_work(settings.rules, id))
      << "the shim's gate would hide this call";
  return route;
}

bool offloads(const Settings& settings, Index rows, Index cols, Index depth, RoutineId id = RoutineId::dgemm) {
  return route_of(settings, rows, cols, depth, id) != Route::cpu;
}

TEST(Settings, ValuesMayHaveAnyCaseAndStraySpace) {
  const Settings settings =
      settings_from({{"BLASTOFF_MODE", " GPU\r"}, {"BLASTOFF_LOG", "Offload"}, {"BLASTOFF_LOG_FORMAT", ""}});
  EXPECT_EQ(settings.problems, "");
  EXPECT_EQ(settings.mode, Route::gpu);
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

TEST(Rules, ByDefaultTheCostModelGetsAllButSmallProducts) {
  const Settings settings = settings_from({});
  EXPECT_EQ(route_of(settings, 128, 128, 128), Route::automatic);
  EXPECT_EQ(route_of(settings, 127, 128, 128), Route::cpu);
  EXPECT_EQ(route_of(settings, 32, 128, 128, RoutineId::zgemm), Route::automatic);
}

TEST(Rules, AThresholdIsExactAndARoutinesOwnComesFirst) {
  const Settings settings = settings_from({{"BLASTOFF_THRESHOLD", "100"}, {"BLASTOFF_THRESHOLD_SGEMM", "10"}});
  EXPECT_TRUE(offloads(settings, 1000, 1000, 1));
  EXPECT_FALSE(offloads(settings, 999, 1001, 1));
  EXPECT_TRUE(offloads(settings, 10, 10, 10, RoutineId::sgemm));
  EXPECT_FALSE(offloads(settings, 10, 10, 9, RoutineId::sgemm));
}

TEST(Rules, WorkIsCountedInMultiplyAdds) {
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

TEST(Rules, LevelsOneAndTwoGoOnlyWhenAskedAndScalarsNever) {
  const Settings forced = settings_from({{"BLASTOFF_MODE", "gpu"}});
  for (const RoutineId id : {RoutineId::dgemv, RoutineId::ddot}) {
    EXPECT_FALSE(offloads(settings_from({}), 1 << 20, 1 << 20, 0, id));
    EXPECT_TRUE(offloads(forced, 1, 1, 0, id));
  }
  EXPECT_FALSE(offloads(forced, 1, 1, 1, RoutineId::drotg));
}

TEST(Rules, ModesOverrideThresholds) {
  EXPECT_TRUE(offloads(settings_from({{"BLASTOFF_MODE", "gpu"}, {"BLASTOFF_THRESHOLD", "100"}}), 1, 1, 1));
  EXPECT_FALSE(offloads(settings_from({{"BLASTOFF_MODE", "gpu"}}), 5, 5, 0));
  EXPECT_FALSE(offloads(settings_from({{"BLASTOFF_MODE", "cpu"}, {"BLASTOFF_THRESHOLD", "1"}}), 5000, 5000, 5000));
}

Settings with_policy(const std::string& text, std::map<std::string, std::string> variables = {}) {
  const std::string path = testing::TempDir() + std::to_string(getpid()) + "-p.toml";
  std::ofstream(path) << text;
  variables["BLASTOFF_POLICY"] = path;
  Settings settings = settings_from(variables);
  std::remove(path.c_str());
  return settings;
}

TEST(PolicyFile, HoldsEverySetting) {
  const Settings settings = with_policy(R"(
    format = 1
    mode = "gpu"
    threshold = 7
    start_up = "ignore"
    shared_by = 4
    profile = "h100"
    dry_run = true
    device = 1
    device_memory = "50%"
    kernel = "portable"
    verify = true
    cpu_blas = "lib/libblis.so"
    cache_dir = "~/cache"
    log = "all"
    log_file = "%p.log"
    log_format = "json")",
                                        {{"HOME", "/h"}});
  EXPECT_EQ(settings.problems, "");
  EXPECT_EQ(std::tie(settings.mode, settings.start_up, settings.shared_by, settings.profile, settings.dry_run),
            std::tuple(Route::gpu, StartUp::ignore, 4, "h100", true));
  EXPECT_EQ(std::tie(settings.device, settings.kernel, settings.verify, settings.cache_dir),
            std::tuple("1", KernelChoice::portable, true, "/h/cache"));
  EXPECT_EQ(settings.device_memory.value().bytes(1000), 500);
  EXPECT_EQ(settings.cpu_blas, testing::TempDir() + "lib/libblis.so");
  EXPECT_EQ(std::tie(settings.log, settings.log_file, settings.log_format),
            std::tuple(LogLevel::all, "%p.log", LogFormat::json));
}

const char* const kRules = R"(
  mode = "cpu"
  [[rule]]
  program = "R"
  route = "gpu"
  [[rule]]
  routine = ["trsm", "?symm"]
  precision = "double"
  route = "cpu"
  [[rule]]
  level = 2
  min_size = 10
  max_size = 100
  route = "gpu"
  [[rule]]
  program = ["octave", "Python*"]
  level = 3
  route = "auto")";

TEST(PolicyFile, TheFirstRuleThatMatchesDecides) {
  const Settings settings = with_policy(kRules);
  EXPECT_EQ(settings.problems, "");
  EXPECT_EQ(route_of(settings, 900, 900, 0, RoutineId::ztrsm), Route::cpu);
  EXPECT_EQ(route_of(settings, 900, 900, 0, RoutineId::dsymm), Route::cpu);
  EXPECT_EQ(route_of(settings, 900, 900, 0, RoutineId::ctrsm), Route::automatic);
  for (const auto& [cols, route] :
       {std::pair{9, Route::cpu}, {10, Route::gpu}, {10'000, Route::gpu}, {10'001, Route::cpu}}) {
    EXPECT_EQ(route_of(settings, 100, cols, 0, RoutineId::sgemv), route) << cols;
  }
  EXPECT_EQ(route_of(settings, 0, 5000, 0, RoutineId::ddot), Route::cpu);
}

TEST(PolicyFile, VariablesOverrideIt) {
  EXPECT_EQ(route_of(with_policy(kRules, {{"BLASTOFF_MODE", "gpu"}}), 9, 9, 0, RoutineId::ztrsm), Route::gpu);
  EXPECT_EQ(route_of(with_policy(kRules, {{"BLASTOFF_THRESHOLD", "5"}}), 9, 9, 0, RoutineId::ztrsm), Route::gpu);
  EXPECT_EQ(route_of(with_policy("mode = 'cpu'", {{"BLASTOFF_MODE", "auto"}}), 900, 900, 900), Route::automatic);
  EXPECT_EQ(route_of(with_policy("[thresholds]\ndgemm = 5", {{"BLASTOFF_THRESHOLD", "10"}}), 9, 9, 9), Route::cpu);
  EXPECT_EQ(route_of(with_policy("threshold = 10\n[thresholds]\ndgemm = 5"), 9, 9, 9), Route::gpu);
  EXPECT_EQ(with_policy("log = 'all'", {{"BLASTOFF_LOG", "off"}}).log, LogLevel::off);
  EXPECT_EQ(with_policy("device = 'amd'", {{"CLBLAST_DEVICE", "2"}}).device, "amd");
}

TEST(PolicyFile, MayBeSavedAsPeopleSaveIt) {
  const Settings settings = with_policy(
      "\xEF\xBB\xBF# caf\xC3\xA9\r\n\r\n\tMode = 'CPU'  \r\nLog-Format=\" Json \"\r\n[[Rules]]\r\nROUTINE = "
      "'cblas_DGEMM'\r\n"
      "min_size = 1e2\r\nmax_size = '1000'\r\nRoute = 'GPU'");
  EXPECT_EQ(settings.problems, "");
  EXPECT_EQ(settings.log_format, LogFormat::json);
  EXPECT_EQ(route_of(settings, 100, 100, 100), Route::gpu);
  EXPECT_EQ(route_of(settings, 1001, 1000, 1000), Route::cpu);
}

TEST(PolicyFile, AFaultIsNamedWithItsLineAndMeansTheCpu) {
  std::string deep_key = "a";
  for (int i = 0; i < 400'000; ++i) deep_key += ".a";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\n\nmdoe = 'gpu'", "p.toml:3: unknown key 'mdoe'; the nearest is 'mode'"},
      {"BLASTOFF_LOG = 'all'", ":1: unknown key 'blastoff_log'; the nearest is 'log'"},
      {"zzz = 1\naaa = 2", ":1: unknown key 'zzz'"},
      {"mode = 'fast'", ":1: mode is 'fast' but must be auto, cpu or gpu"},
      {"mode = gpu", "text needs plain quotes"},
      {"mode = ['gpu']", ":1: mode must be one word or number"},
      {"threshold = 1.5", ":1: threshold is '1.5' but must be a whole number"},
      {"mode = 'gpu'\nMODE = 'cpu'", ":2: 'mode' is set twice"},
      {"new_key = 1\nformat = 2", ":2: format is '2' but must be 1"},
      {"route = 'gpu'", ":1: route must follow a [[rule]] line"},
      {"[rule]\nroute = 'gpu'", ":1: each rule starts with the line [[rule]]"},
      {"[[rule]]\nroute = 'gpu'\nlog = 'all'", ":3: log is a general setting"},
      {"[[rule]]\nroute = 'gpu'\n[[Rule]]\nroute = 'cpu'", ":3: 'rule' is set twice"},
      {"\n[[rule]]\nlevel = 3", ":2: this rule needs route"},
      {"[[rule]]\nrutine = 'dgemm'", ":2: unknown key 'rutine'; the nearest is 'routine'"},
      {"[[rule]]\nroutine = [\n'sgemm',\n'dgmem']",
       ":4: routine is 'dgmem' but must be a BLAS or LAPACK routine, or a pattern that matches one; the nearest is "
       "'dgemm'"},
      {"[[rule]]\nroutine = 'dgemm'\nlevel = 1\nroute = 'gpu'", ":1: no routine has"},
      {"[[rule]]\nmin_size = 9\nmax_size = 8\nroute = 'gpu'", ":1: this rule's min_size is above"},
      {"[[rule]]\nprogram = 'other'\nlevel = 4", ":3: level is '4' but must be 1, 2, 3 or lapack"},
      {"[thresholds]\ndgmem = 5", ":2: unknown key 'dgmem'; the nearest is 'dgemm'"},
      {std::string("\xFF\xFEm\0o\0", 6), ":1: this is not UTF-8"},
      {deep_key + " = 1", ":1: a line may hold 200 dots"},
      {"a = " + std::string(100'000, '['), ":1: "},
      {std::string((1 << 20) + 1, '#'), "p.toml: it is larger than the limit of 1 MiB"},
  };
  for (const auto& [text, message] : cases) {
    const Settings settings = with_policy(text, {{"BLASTOFF_MODE", "gpu"}});
    EXPECT_THAT(settings.problems, HasSubstr(message));
    EXPECT_FALSE(offloads(settings, 9000, 9000, 9000)) << message;
  }
  EXPECT_EQ(with_policy(std::string(1 << 20, '#')).problems, "");
}

}  // namespace
}  // namespace blastoff
