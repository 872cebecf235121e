#include <gmock/gmock.h>

#include "device/device.h"
#include "device/ptx_target.h"
#include "gpu_kernels/gemm/variants.h"

namespace blastoff {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

DeviceInfo device(int platform, int number, const char* name, Index rating) {
  DeviceInfo info;
  info.platform_number = platform;
  info.device_number = number;
  info.name = name;
  info.ieee_single = info.ieee_double = true;
  info.compute_rating = rating;
  info.max_work_group = 64;
  return info;
}

std::vector<DeviceInfo> machine() {
  std::vector devices{device(0, 0, "cpu-skylake", 900), device(1, 0, "Intel UHD", 500),
                      device(2, 0, "NVIDIA RTX 4090", 200), device(2, 1, "NVIDIA H100", 300)};
  devices[0].platform = "Portable Computing Language";
  devices[0].is_cpu = devices[0].shares_host_memory = devices[1].shares_host_memory = true;
  return devices;
}

DeviceInfo select(const std::vector<DeviceInfo>& devices, const std::string& selector, bool in_mode_gpu) {
  Settings settings;
  settings.device = selector;
  settings.mode = in_mode_gpu ? Route::gpu : Route::automatic;
  return select_device(devices, settings);
}

TEST(SelectDevice, AGpuThatTakesNoPrecisionComesLast) {
  std::vector<DeviceInfo> devices = machine();
  devices[3].ieee_single = false;
  EXPECT_EQ(select(devices, "auto", false).name, "NVIDIA RTX 4090");
  devices[2].ieee_single = devices[2].ieee_double = devices[3].ieee_double = false;
  EXPECT_EQ(select(devices, "auto", false).name, "Intel UHD");
}

TEST(SelectDevice, EveryFormOfSelector) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"auto", "NVIDIA H100"},   {"ALL", "NVIDIA H100"},      {"1", "Intel UHD"},      {"2:0", "NVIDIA RTX 4090"},
      {"nvidia", "NVIDIA H100"}, {"4090", "NVIDIA RTX 4090"}, {"PoCL", "cpu-skylake"}, {"0, uhd", "Intel UHD"}};
  for (const auto& [selector, name] : cases) EXPECT_EQ(select(machine(), selector, false).name, name) << selector;
}

TEST(SelectDevice, ACpuOnlyWhenItWillDo) {
  const std::vector only_cpu{machine()[0]};
  EXPECT_THAT([&] { select(only_cpu, "auto", false); },
              ThrowsMessage<std::runtime_error>(HasSubstr("no GPU found")));
  EXPECT_EQ(select(only_cpu, "auto", true).name, "cpu-skylake");
  EXPECT_EQ(select(machine(), "auto", true).name, "NVIDIA H100");
}

TEST(SelectDevice, AMissNamesItselfAndTheChoices) {
  EXPECT_THAT([] { select(machine(), "h100,radeon", false); },
              ThrowsMessage<std::runtime_error>(
                  testing::AllOf(HasSubstr("'radeon'"), HasSubstr("3 = 2:1 = 'NVIDIA H100'"))));
  EXPECT_THROW(select(machine(), "4", false), std::runtime_error);
  EXPECT_THROW(select(machine(), " , ", false), std::runtime_error);
}

// With two more H100s, one of them clocked lower.
std::vector<DeviceInfo> node() {
  std::vector devices = machine();
  devices.push_back(device(2, 2, "NVIDIA H100", 300));
  devices.push_back(device(2, 3, "NVIDIA H100", 290));
  return devices;
}

// Each rank's positions, with "/N" where N ranks share the device.
std::vector<std::string> dealt(const std::string& selector, Index ranks, std::optional<Index> shared_by = {}) {
  Settings settings;
  settings.device = selector;
  settings.mode = Route::gpu;
  settings.shared_by = shared_by;
  std::vector<std::string> hands;
  for (Index rank = 0; rank < ranks; ++rank) {
    settings.placement = {.local_rank = rank, .local_ranks = ranks};
    std::string& hand = hands.emplace_back();
    for (const DeviceInfo& info : select_devices(node(), settings)) {
      hand.append(hand.empty() ? "" : " ").append(info.position());
      if (info.sharing_ranks > 1) hand.append("/").append(std::to_string(info.sharing_ranks));
    }
    EXPECT_TRUE(hand.starts_with(select_device(node(), settings).position()));
  }
  return hands;
}

TEST(SelectDevices, AllOrAListGivesEachOnceBestFirst) {
  EXPECT_THAT(dealt("all", 1), ElementsAre("2:1 2:2 2:3 2:0 1:0"));
  EXPECT_THAT(dealt("pocl,4,h100,2:1", 1), ElementsAre("2:1 2:2 2:3 0:0"));
  for (const char* one : {"auto", "nvidia", "h100,"}) EXPECT_THAT(dealt(one, 1), ElementsAre("2:1"));
}

TEST(SelectDevices, RanksTakeTurnsAmongTheBest) {
  EXPECT_THAT(dealt("auto", 2), ElementsAre("2:1", "2:2"));
  EXPECT_THAT(dealt("nvidia", 4), ElementsAre("2:1/2", "2:2", "2:3", "2:1/2"));
  EXPECT_THAT(dealt("2:0", 2), ElementsAre("2:0/2", "2:0/2"));
}

TEST(SelectDevices, RanksDealAListOut) {
  EXPECT_THAT(dealt("all", 2), ElementsAre("2:1 2:3 1:0", "2:2 2:0"));
  EXPECT_THAT(dealt("4090,3", 3), ElementsAre("2:1/2", "2:0", "2:1/2"));
}

TEST(SelectDevices, SharedByOverridesTheCountButThreadsAreNoRanks) {
  EXPECT_THAT(dealt("3", 2, 1), ElementsAre("2:1", "2:1"));
  EXPECT_THAT(dealt("auto", 2, 2), ElementsAre("2:1/2", "2:2/2"));
  EXPECT_THAT(dealt("auto", 1, 8), ElementsAre("2:1"));
}

TEST(MemoryLimits, RanksDivideAllButASize) {
  DeviceInfo info;
  info.memory_bytes = 80'000'000'000;
  info.sharing_ranks = 4;
  EXPECT_EQ(limits_of(info, {}).total_bytes, 18'000'000'000);
  EXPECT_EQ(limits_of(info, MemoryCap{50, true}).total_bytes, 10'000'000'000);
  EXPECT_EQ(limits_of(info, MemoryCap{100, true}).total_bytes, 18'000'000'000);
  EXPECT_EQ(limits_of(info, MemoryCap{3e10, false}).total_bytes, 30'000'000'000);
  info.shares_host_memory = true;
  EXPECT_EQ(limits_of(info, {}).total_bytes, 32 << 20);
  info.sharing_ranks = 256;
  EXPECT_EQ(limits_of(info, {}).total_bytes, 16 << 20);
}

std::string first_variant(int generation, Precision precision, KernelChoice choice = KernelChoice::automatic) {
  DeviceInfo info = device(0, 0, "GPU", 1);
  info.nvidia_generation = generation;
  Settings settings;
  settings.kernel = choice;
  return variants_for(info, precision, settings).front().name;
}

TEST(Variants, TensorCoresGoByCapability) {
  EXPECT_EQ(first_variant(9, Precision::z), "fp64-tensor");
  EXPECT_EQ(first_variant(9, Precision::s), "bf16-split");
  EXPECT_EQ(first_variant(9, Precision::c, KernelChoice::fp64_tensor), "fp64-tensor");
  EXPECT_EQ(first_variant(9, Precision::d, KernelChoice::portable), "portable");
  EXPECT_EQ(first_variant(10, Precision::s), "portable");
  for (const int generation : {0, 8, 12}) EXPECT_EQ(first_variant(generation, Precision::d), "portable");
}

TEST(Variants, FitTheDevice) {
  DeviceInfo info = device(0, 0, "GPU", 1);
  info.ieee_double = false;
  EXPECT_TRUE(variants_for(info, Precision::d, Settings{}).empty());
  EXPECT_THAT(variants_for(info, Precision::c, Settings{}),
              ElementsAre(testing::Field(&Variant::threads, 64), testing::Field(&Variant::threads, 1)));
}

TEST(Variants, GetTheirChipsOwnInstructionsThroughTheBinary) {
  EXPECT_EQ(for_specific_target(".target sm_90, texmode\n// sm_90a only: one;\n\t// sm_90a only: two;\n// other\n"),
            ".target sm_90a, texmode\none;\n\ttwo;\n// other\n");
  EXPECT_EQ(for_specific_target(".target sm_90\nadd;\n"), std::nullopt);
}

}  // namespace
}  // namespace blastoff
