#include "host/launcher.h"

#include <gmock/gmock.h>

#include <fstream>
#include <map>

#include "host/cpu_share.h"

namespace blastoff {
namespace {

using LauncherVariables = std::map<std::string, std::string>;

// A variable in `first` has precedence.
LauncherVariables operator+(LauncherVariables first, const LauncherVariables& second) {
  first.insert(second.begin(), second.end());
  return first;
}

Placement placement_from(LauncherVariables variables) {
  return read_placement([&](const char* name) { return variables[name]; }, [] { return false; });
}

std::string place(const LauncherVariables& variables) {
  const Placement found = placement_from(variables);
  return (found.rank ? std::to_string(*found.rank) : "none") + ": " + std::to_string(found.local_rank) + " of " +
         std::to_string(found.local_ranks);
}

const LauncherVariables kOpenMpi{
    {"OMPI_COMM_WORLD_RANK", "9"}, {"OMPI_COMM_WORLD_LOCAL_RANK", "1"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}};
const LauncherVariables kHydra{{"PMI_RANK", "5"}, {"MPI_LOCALRANKID", "2"}, {"MPI_LOCALNRANKS", "3"}};
const LauncherVariables kBatchScript{{"SLURM_PROCID", "0"},
                                     {"SLURM_LOCALID", "0"},
                                     {"SLURM_NODEID", "0"},
                                     {"SLURM_NTASKS", "64"},
                                     {"SLURM_TASKS_PER_NODE", "8(x8)"}};
const LauncherVariables kJobStep = LauncherVariables{{"SLURM_PROCID", "7"},
                                                     {"SLURM_LOCALID", "1"},
                                                     {"SLURM_NODEID", "3"},
                                                     {"SLURM_STEP_ID", "0"},
                                                     {"SLURM_STEP_TASKS_PER_NODE", "2(x3),4,6(x2)"}} +
                                   kBatchScript;

LauncherVariables step_with(const char* name, const char* value) {
  return LauncherVariables{{name, value}} + kJobStep;
}

TEST(Placement, EachLauncher) {
  EXPECT_EQ(place({}), "none: 0 of 1");
  EXPECT_EQ(place(kOpenMpi), "9: 1 of 4");
  EXPECT_EQ(place(kHydra), "5: 2 of 3");
  EXPECT_EQ(place(kJobStep), "7: 1 of 4");
  EXPECT_EQ(place(step_with("PMI_RANK", "7")), "7: 1 of 4");
  EXPECT_EQ(place(step_with("SLURM_NODEID", "2")), "7: 1 of 2");
  EXPECT_EQ(place(step_with("SLURM_NODEID", "5")), "7: 1 of 6");
  EXPECT_EQ(place({{"PMIX_RANK", "3"}}), "3: 0 of 1");
}

TEST(Placement, AShellFromSrunIsAlone) {
  LauncherVariables variables = step_with("SLURM_PTY_PORT", "40123");
  const auto lookup = [&](const char* name) { return variables[name]; };
  EXPECT_EQ(read_placement(lookup, [] { return true; }).local_ranks, 1);
  EXPECT_EQ(read_placement(lookup, [] { return false; }).local_ranks, 4)
      << "a step that was started from that shell";
  variables.erase("SLURM_PTY_PORT");
  EXPECT_EQ(read_placement(lookup, [] { return true; }).local_ranks, 4);
}

TEST(CpuQuota, IsTheLeastOfAGroupAndItsAncestors) {
  const std::filesystem::path root = testing::TempDir() + "cgroups" + std::to_string(getpid());
  const auto save = [&](const char* file, const char* text) {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text << '\n';
  };
  const auto quota = [&](const char* text) {
    std::istringstream membership(text);
    return cpu_quota(membership, root).whole_cpus();
  };
  save("pod/cpu.max", "350000 100000");
  save("pod/job/cpu.max", "max 100000");
  save("pod/small/cpu.max", "5000 100000");
  save("cpu,cpuacct/cpu.cfs_quota_us", "200000");
  save("cpu,cpuacct/cpu.cfs_period_us", "100000");
  save("cpu/cpu.cfs_quota_us", "-1");
  save("cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(quota("0::/pod/job\n"), 4);
  EXPECT_EQ(quota("0::/pod/small\n"), 1);
  EXPECT_EQ(quota("5:cpuset:/pod\n4:cpu,cpuacct:/docker/1f\n"), 2);
  for (const char* unlimited : {"", "0::/\n", "0::/other\n", "3:cpu:/\n"}) EXPECT_EQ(quota(unlimited), INT_MAX);
  std::filesystem::remove_all(root);
}

TEST(Placement, MpirunComesBeforeTheAllocationAroundIt) {
  for (const LauncherVariables& slurm : {kBatchScript, kJobStep}) {
    EXPECT_EQ(place(kOpenMpi + slurm), "9: 1 of 4");
    EXPECT_EQ(place(kHydra + slurm), "5: 2 of 3");
  }
}

TEST(Placement, ABatchScriptOrAnInteractiveShellIsAlone) {
  EXPECT_EQ(place(kBatchScript), "none: 0 of 1");
  const LauncherVariables shell{{"SLURM_STEP_ID", "4294967290"}, {"SLURM_STEP_TASKS_PER_NODE", "8"}};
  EXPECT_EQ(place(shell + kBatchScript), "none: 0 of 1");
}

TEST(Placement, NonsenseCountsAsUnset) {
  EXPECT_EQ(place({{"PMI_RANK", "../x"}, {"MPI_LOCALRANKID", "-1"}, {"MPI_LOCALNRANKS", "0"}}), "none: 0 of 1");
  for (const char* counts : {"2(x", "(x)", "2(x3)", "x", ",,,", "9(x99999999999999999999)"})
    EXPECT_EQ(place(step_with("SLURM_STEP_TASKS_PER_NODE", counts)), "7: 1 of 2") << counts;
}

TEST(Deal, TasksThatSeeOnlyTheirOwnGpusDoNotShareThem) {
  const auto sharing = [](const char* name, const char* value) {
    return deal(placement_from(step_with(name, value)), 1, 1).sharing_ranks;
  };
  EXPECT_EQ(sharing("SLURM_GPUS_ON_NODE", "1"), 4);
  EXPECT_EQ(sharing("SLURM_GPUS_ON_NODE", "2"), 2);
  EXPECT_EQ(sharing("SLURM_GPUS_ON_NODE", "4"), 1);
  EXPECT_EQ(sharing("SLURM_STEP_GPUS", "0,1,4,5"), 1);
  EXPECT_EQ(sharing("SLURM_GPUS_PER_TASK", "volta:1"), 1);
  const Placement two_each = placement_from(step_with("SLURM_GPUS_PER_TASK", "2"));
  EXPECT_THAT(deal(two_each, 2, 2).devices, testing::ElementsAre(0, 1));
  EXPECT_THAT(deal(two_each, 8, 8).devices, testing::ElementsAre(1, 5)) << "with --gpu-bind=none";
}

TEST(Deal, EveryDeviceIsUsedAndEveryCountIsTrue) {
  for (Index ranks = 1; ranks <= 9; ++ranks) {
    for (Index devices = 1; devices <= 9; ++devices) {
      std::map<Index, std::vector<Index>> counts_by_device;
      for (Index rank = 0; rank < ranks; ++rank) {
        const Hand hand = deal({.local_rank = rank, .local_ranks = ranks}, devices, devices);
        for (const Index turn : hand.devices) counts_by_device[turn].push_back(hand.sharing_ranks);
      }
      EXPECT_EQ(std::ssize(counts_by_device), devices);
      for (const auto& [turn, counts] : counts_by_device) EXPECT_THAT(counts, testing::Each(std::ssize(counts)));
    }
  }
}

TEST(CpuShare, OnlyRanksThatOverlapDivideTheirCpus) {
  EXPECT_EQ(cpu_share(64, 64, 8), 8) << "unbound";
  EXPECT_EQ(cpu_share(32, 64, 8), 8) << "bound to a socket";
  EXPECT_EQ(cpu_share(8, 64, 8), 8) << "bound to its own";
  EXPECT_EQ(cpu_share(2, 64, 8), 2) << "bound to fewer";
  EXPECT_EQ(cpu_share(16, 0, 4), 4) << "the job's are unknown";
  EXPECT_EQ(cpu_share(2, 2, 4), 1) << "oversubscribed";
}

}  // namespace
}  // namespace blastoff
