#include "log/totals_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "host/files.h"
#include "host/stopwatch.h"

namespace blastoff {
namespace {

constexpr const char* kExtension = ".json";
// A save takes about 0.1 ms.
constexpr int kEagerSaves = 32;
constexpr double kSecondsBetweenSaves = 0.05;
constexpr double kLongCallSeconds = 0.01;

}  // namespace

// Process ids are reused.
TotalsFile::TotalsFile(const std::string& folder)
    : path_(folder.empty() ? "" : fmt::format("{}/{}-{:.6f}{}", folder, getpid(), steady_seconds(), kExtension)) {}

void TotalsFile::update(const Summary& summary, double call_seconds) {
  if (path_.empty()) return;
  if (saves_ < kEagerSaves || call_seconds > kLongCallSeconds ||
      steady_seconds() > saved_at_ + kSecondsBetweenSaves) {
    save(summary);
  }
}

void TotalsFile::save(const Summary& summary) {
  if (path_.empty()) return;
  replace_file(path_, summary.to_json().dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  saved_at_ = steady_seconds();
  ++saves_;
}

Summary collect_totals(const std::string& folder) {
  Summary all;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != kExtension) continue;
    all.merge(Summary::from_json(nlohmann::ordered_json::parse(read_text_file(entry.path()))));
  }
  return all;
}

}  // namespace blastoff
