#include "report/ranks.h"

#include <fmt/format.h>

namespace blastoff {
namespace {

constexpr std::size_t kLongestHost = 64;  // As Linux allows.

}  // namespace

void Ranks::add_writer(const Writer& writer) {
  const Index rank = writer.process.rank;
  if (rank == kNoRank) return;
  const std::string_view host = writer.host.substr(0, kLongestHost);
  if (const auto known = rows_.find(rank); known != rows_.end()) {
    known->second.has_other_hosts |= known->second.host != host;
  } else if (rows_.size() < kMostRanks) {
    rows_[rank].host = host;
  } else {
    is_complete_ = false;
  }
}

void Ranks::add_totals(Index rank, const Summary& summary) {
  const auto row = rows_.find(rank);
  if (row == rows_.end()) return;
  row->second.totals.merge(summary.total());
  row->second.totals.cpu_reasons.clear();
}

std::vector<std::string> Ranks::table(bool dry_run) const {
  std::vector<std::string> lines{totals_heading("rank", dry_run, "host")};
  for (const auto& [rank, row] : rows_)
    lines.push_back(fmt::format("{}  {}", totals_row(std::to_string(rank), row.totals), row.hosts()));
  return lines;
}

}  // namespace blastoff
