#include "dispatcher/log.h"

#include <pthread.h>

#include "dispatcher/log_format.h"

namespace blastoff {
namespace {

Log* the_log = nullptr;

}  // namespace

Log::Log(const Settings& settings) : settings_(settings) {
  the_log = this;
  const auto lock = [] { the_log->mutex_.lock(); };
  const auto unlock = [] { the_log->mutex_.unlock(); };
  const auto restart_in_child = [] {
    the_log->sink_.reset();  // The file's name may hold the process id.
    the_log->summary_ = {};
    the_log->saw_a_call_ = false;
    the_log->mutex_.unlock();
  };
  pthread_atfork(lock, unlock, restart_in_child);
  std::atexit([] { the_log->write_summary(); });
}

void Log::open() {
  if (!settings_.log_file.empty()) {
    try {
      sink_.emplace(settings_.log_file, settings_.mpi_rank);
    } catch (const std::exception& error) {
      const std::string message = std::string("logging to stderr, not to BLASTOFF_LOG_FILE: ") + error.what();
      sink_.emplace().write(format_warning(settings_.log_format, message));
    }
  }
  if (!sink_) sink_.emplace();
}

// The caller holds the lock. `format` may return nothing.
template <class Formatter>
void Log::write(Formatter format) noexcept {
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
  const bool offloaded = record.device_use != nullptr;
  const std::lock_guard lock(mutex_);
  summary_.add({record.call.routine().name.data(), offloaded, record.reason, record.seconds, 0, 0});
  saw_a_call_ = true;
  if (settings_.log >= (offloaded ? LogLevel::offload : LogLevel::all)) {
    write([&] { return format_call(settings_.log_format, record); });
  }
}

void Log::warn(std::string_view message) noexcept {
  if (settings_.log == LogLevel::off) return;
  const std::lock_guard lock(mutex_);
  write([&] { return warnings_.emplace(message).second ? format_warning(settings_.log_format, message) : ""; });
}

void Log::write_summary() noexcept {
  const std::lock_guard lock(mutex_);
  if (saw_a_call_) write([&] { return format_summary(settings_.log_format, summary_); });
}

}  // namespace blastoff
