#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "log/log_sink.h"
#include "log/record.h"
#include "log/totals_file.h"
#include "policy/settings.h"

namespace blastoff {

// The process's one log: filters by level, keeps the totals and prints them at exit. A forked child starts afresh.
// Logging never throws; a record that cannot be written is dropped.
class Log {
 public:
  explicit Log(const Settings& settings);

  bool wants_every_call() const { return settings_.log >= LogLevel::summary || !settings_.totals_dir.empty(); }

  void record(const CallRecord& record) noexcept;
  // Each message is written once.
  void warn(std::string_view message) noexcept;
  void write_empty_summary() noexcept;

 private:
  template <class Formatter>
  void write(Formatter format) noexcept;
  void open();
  void write_summary() noexcept;

  const Settings& settings_;
  std::timed_mutex mutex_;
  std::optional<LogSink> sink_;
  std::set<std::string, std::less<>> warnings_;
  Summary summary_;
  std::optional<TotalsFile> totals_;
};

}  // namespace blastoff
