#include "host/copy_team.h"

#include <gtest/gtest.h>

#include <numeric>

#include "host/copy_account.h"

namespace blastoff {
namespace {

// On a small machine most workers are late or lose their CPUs. Each copy overwrites the one before, so a part that
// was skipped, or written after its copy had returned, leaves a wrong number.
TEST(CopyTeam, EveryCopyIsCompleteWithAnyNumberOfThreads) {
  constexpr Index kStride = 3;
  auto& team = *new CopyTeam(CopyTeam::kMostThreads);
  std::vector<double> x(6000 * kStride);
  std::iota(x.begin(), x.end(), 0.0);
  std::vector<double> y(5000);
  for (Index round = 0; round < 3000; ++round) {
    const Index n = 1 + round * 37 % 3999;
    y.data()[n] = -1;
    team.run({Precision::d, n, reinterpret_cast<std::byte*>(x.data() + round), kStride,
              reinterpret_cast<std::byte*>(y.data()), 1},
             2 + static_cast<int>(round % (CopyTeam::kMostThreads - 1)));
    for (Index i = 0; i < n; ++i) ASSERT_EQ(y.data()[i], static_cast<double>(round + i * kStride));
    ASSERT_EQ(y.data()[n], -1);
    if (round == 1500) pause_for(0.15);  // The workers end, and are made again.
  }
}

struct SeriesResult {
  Nanoseconds time{};
  int team_copies = 0;
};

SeriesResult play_series(CopyAccount& account, int copies, Nanoseconds forwarded, Nanoseconds on_team) {
  SeriesResult result;
  account.begin_series();
  for (int i = 0; i < copies; ++i) {
    const bool uses_team = account.chooses_team();
    uses_team ? account.note_team(on_team) : account.note_forwarded(forwarded);
    result.time += uses_team ? on_team : forwarded;
    result.team_copies += uses_team ? 1 : 0;
  }
  return result;
}

TEST(CopyAccount, AFasterTeamGetsAllButTheTimedCopies) {
  CopyAccount account;
  EXPECT_EQ(play_series(account, 4000, 40us, 5us).team_copies, 4000 - CopyAccount::kTimedCopies);
  EXPECT_EQ(play_series(account, CopyAccount::kTimedCopies, 40us, 5us).team_copies, 0);
}

TEST(CopyAccount, ASlowerTeamCostsAFiftiethAtMost) {
  for (const Nanoseconds on_team : {11us, 30us, 4000us}) {
    CopyAccount account;
    const SeriesResult result = play_series(account, 1'000'000, 10us, on_team);
    EXPECT_GT(result.team_copies, 0);
    EXPECT_LT(result.time, 10'210ms);
  }
}

TEST(CopyAccount, TheTeamIsTriedAgainAfterALongStall) {
  CopyAccount account;
  EXPECT_EQ(play_series(account, 100, 40us, 60s).team_copies, 1);
  EXPECT_GT(play_series(account, 20'000, 40us, 5us).team_copies, 5000);
}

TEST(CopyAccount, OneSlowForwardedCopyDoesNotFlatterTheTeam) {
  CopyAccount account;
  account.begin_series();
  account.note_forwarded(5ms);
  while (!account.chooses_team()) account.note_forwarded(10us);
  for (int i = 0; i < 100 && account.chooses_team(); ++i) account.note_team(20us);
  EXPECT_FALSE(account.chooses_team());
}

}  // namespace
}  // namespace blastoff
