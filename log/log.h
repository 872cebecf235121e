#pragma once

#include <sys/utsname.h>

#include <memory>
#include <mutex>
#include <set>

#include "log/totals_file.h"
#include "policy/settings.h"

namespace spdlog {
class logger;
}

namespace blastoff {

// The process's log. It keeps the totals and prints them at exit, and a forked child starts afresh. Logging never
// throws: a record that cannot be written is dropped.
class Log {
 public:
  explicit Log(const Settings& settings);

  bool wants_every_call() const { return settings_.log >= LogLevel::summary || !settings_.totals_dir.empty(); }

  // Only for a log that wants every call.
  void record(CallRecord&& call) noexcept;
  // Each message is written once.
  void warn(std::string_view message) noexcept;
  void note_profile(std::string_view change) noexcept;
  void write_empty_summary() noexcept;

 private:
  // These four methods need the mutex to be held.
  void open();
  void write(LogLevel level, const std::vector<std::string>& lines);
  void write_warning(std::string_view message);
  void write_summary(const Summary& summary);

  void finish() noexcept;
  Writer writer() const;
  bool is_json() const { return settings_.log_format == LogFormat::json; }

  const Settings& settings_;
  // spdlog's mutexes would not do: the lock must cover the totals, be held across a fork, and time out at exit.
  std::timed_mutex mutex_;
  std::shared_ptr<spdlog::logger> logger_;  // It has no sink until the process writes its first record.
  utsname system_{};
  std::set<std::string, std::less<>> warnings_;
  Summary summary_;
  std::optional<TotalsFile> totals_;
};

}  // namespace blastoff
