#include "log/log.h"

#include <pthread.h>

#include "host/caller_thread.h"
#include "host/spare_memory.h"
#include "log/log_format.h"

namespace blastoff {
namespace {

Log* the_log = nullptr;

}  // namespace

Log::Log(const Settings& settings) : settings_(settings) {
  the_log = this;
  summary_.dry_run = settings.dry_run;
  const auto lock = [] { the_log->mutex_.lock(); };
  const auto unlock = [] { the_log->mutex_.unlock(); };
  const auto restart_in_child = [] {
    the_log->sink_.reset();  // The file's name may hold the process id.
    the_log->summary_.routines.clear();
    the_log->totals_.reset();
    the_log->mutex_.unlock();
  };
  pthread_atfork(lock, unlock, restart_in_child);
  std::atexit([] { the_log->write_summary(); });
}

void Log::open() {
  if (!settings_.log_file.empty()) {
    try {
      sink_.emplace(settings_.log_file, std::to_string(settings_.placement.rank.value_or(0)));
    } catch (const std::exception& error) {
      const std::string message = std::string("logging to stderr, not to the log file: ") + error.what();
      sink_.emplace().write(format_warning(settings_, message));
    }
  }
  if (!sink_) sink_.emplace();
}

// The caller holds the lock. `format` may return nothing.
template <class Formatter>
void Log::write(Formatter format) noexcept {
  const SpareMemory spare;
  try {
    const std::string line = format();
    if (line.empty()) return;
    if (!sink_) open();
    sink_->write(line);
  } catch (const std::exception&) {
    return;  // Out of memory, which must not fail the user's call.
  }
}

void Log::record(const CallRecord& record) noexcept {
  if (!wants_every_call()) return;
  const std::lock_guard lock(mutex_);
  write([&] {
    summary_.add({record.call.routine().name.data(), record.offloaded, record.reason, record.seconds,
                  record.forecast.cpu_seconds, record.saved_seconds()});
    if (!totals_) totals_.emplace(settings_.totals_dir);
    totals_->update(summary_, record.seconds);
    const bool is_notable = record.offloaded || record.forecast.would_offload;
    return settings_.log >= (is_notable ? LogLevel::offload : LogLevel::all) ? format_call(settings_, record) : "";
  });
}

void Log::warn(std::string_view message) noexcept {
  if (settings_.log == LogLevel::off) return;
  const std::lock_guard lock(mutex_);
  write([&] { return warnings_.emplace(message).second ? format_warning(settings_, message) : ""; });
}

void Log::write_summary() noexcept {
  const CallerGuard guard;
  // A signal handler may have called `exit` while this thread held the lock.
  const std::unique_lock lock(mutex_, std::chrono::system_clock::now() + std::chrono::seconds(1));
  if (!lock || summary_.routines.empty()) return;
  write([&] {
    if (totals_) totals_->save(summary_);
    return settings_.log >= LogLevel::summary ? format_summary(settings_, summary_) : "";
  });
}

// `blastoff run` says this itself, if it is true of every process.
void Log::write_empty_summary() noexcept {
  if (settings_.log < LogLevel::summary || !settings_.totals_dir.empty()) return;
  const std::lock_guard lock(mutex_);
  write([&] { return format_summary(settings_, {}); });
}

}  // namespace blastoff
