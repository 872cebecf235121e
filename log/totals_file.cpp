#include "log/totals_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include "host/files.h"
#include "host/stopwatch.h"
#include "log/json_format.h"

namespace blastoff {
namespace {

// A save takes about 0.1 ms.
constexpr int kEagerSaves = 32;
constexpr double kSecondsBetweenSaves = 0.05;
constexpr double kLongCallSeconds = 0.01;

}  // namespace

// The name has the time in it because process ids are reused.
TotalsFile::TotalsFile(const std::string& folder)
    : path_(fmt::format("{}/{}-{:.6f}{}", folder, getpid(), steady_seconds(), kTotalsExtension)) {}

void TotalsFile::update(const Summary& summary, double call_seconds) {
  const bool is_stale = steady_seconds() > saved_at_ + kSecondsBetweenSaves;
  if (saves_ < kEagerSaves || call_seconds > kLongCallSeconds || is_stale) save(summary);
}

void TotalsFile::save(const Summary& summary) {
  replace_file(path_, summary_as_json({}, summary));
  saved_at_ = steady_seconds();
  ++saves_;
}

}  // namespace blastoff
