#include "log/log.h"

#include <pthread.h>
#include <spdlog/logger.h>

#include "core/text.h"
#include "host/caller_thread.h"
#include "host/exceptions.h"
#include "host/spare_memory.h"
#include "log/descriptor_sink.h"
#include "log/json_format.h"
#include "log/schema.h"
#include "log/text_format.h"

namespace blastoff {
namespace {

Log* the_log = nullptr;

spdlog::level::level_enum severity_of(LogLevel level) {
  using namespace spdlog::level;
  constexpr std::array kByLogLevel{off, warn, info, debug, trace};
  return kByLogLevel[static_cast<std::size_t>(level)];
}

// In a log file's name, %p is the process id, %r the rank and %% a percent sign.
std::string expand_file_name(const std::string& pattern, Index rank) {
  std::string path;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char field = pattern[i] == '%' ? pattern[i + 1] : '\0';
    switch (field) {
      case 'p': path += std::to_string(getpid()); break;
      case 'r': path += std::to_string(rank); break;
      case '%': path += '%'; break;
      default: path += pattern[i]; continue;
    }
    ++i;
  }
  return path;
}

// The logger is not registered, so it shares no name or pattern with the host's. Its name is the rank's tag.
std::shared_ptr<spdlog::logger> make_logger(LogLevel level, const Writer& writer) {
  const Index rank = writer.process.rank;
  auto logger =
      std::make_shared<spdlog::logger>(rank != kNoRank ? fmt::format(kRankTag, rank, printable(writer.host)) : "");
  logger->set_level(severity_of(level));
  logger->set_error_handler([has_warned = false](const std::string& message) mutable {
    if (has_warned) return;
    has_warned = true;
    const SuppressedWriteSignals suppressed;
    dprintf(STDERR_FILENO, "blastoff: warning: the log is incomplete: %s\n", printable(message).c_str());
  });
  return logger;
}

// A lack of memory must not fail the user's call.
void best_effort(const auto& work) {
  const SpareMemory spare;
  attempt(work);
}

}  // namespace

Log::Log(const Settings& settings) : settings_(settings) {
  uname(&system_);
  logger_ = make_logger(settings.log, writer());
  summary_.dry_run = settings.dry_run;
  the_log = this;
  const auto lock = [] { the_log->mutex_.lock(); };
  const auto unlock = [] { the_log->mutex_.unlock(); };
  const auto restart_in_child = [] {
    the_log->logger_->sinks().clear();  // The file's name may hold the process id.
    the_log->summary_.routines.clear();
    the_log->totals_.reset();
    the_log->mutex_.unlock();
  };
  pthread_atfork(lock, unlock, restart_in_child);
  std::atexit([] { the_log->finish(); });
}

void Log::record(CallRecord&& call) noexcept {
  call.dry_run = settings_.dry_run;
  call.saved_seconds = call.estimate_saving();
  const std::lock_guard lock(mutex_);
  best_effort([&] {
    summary_.add(call);
    if (!totals_ && !settings_.totals_dir.empty()) totals_.emplace(settings_.totals_dir);
    if (totals_) totals_->update(summary_, call.seconds);
    const LogLevel level = call.offloaded || call.would_offload ? LogLevel::offload : LogLevel::all;
    if (!logger_->should_log(severity_of(level))) return;
    call.writer = writer();
    write(level, {is_json() ? call_as_json(call) : call_as_text(call)});
  });
}

void Log::warn(std::string_view message) noexcept {
  const std::lock_guard lock(mutex_);
  best_effort([&] {
    const bool is_new = warnings_.emplace(message).second;
    if (is_new) write_warning(message);
  });
}

void Log::note_profile(std::string_view change) noexcept {
  const std::lock_guard lock(mutex_);
  best_effort([&] {
    write(LogLevel::summary,
          {is_json() ? message_as_json(kProfileType, writer(), change) : fmt::format(kProfileText, change)});
  });
}

// Under `blastoff run`, the command says this itself if it is true of every process.
void Log::write_empty_summary() noexcept {
  if (!settings_.totals_dir.empty()) return;
  const std::lock_guard lock(mutex_);
  best_effort([&] { write_summary({}); });
}

void Log::finish() noexcept {
  const CallerGuard guard;
  // A signal handler may have called `exit` while this thread held the lock.
  const std::unique_lock lock(mutex_, std::chrono::system_clock::now() + std::chrono::seconds(1));
  if (!lock || summary_.routines.empty()) return;
  best_effort([&] {
    if (totals_) totals_->save(summary_);
    write_summary(summary_);
  });
}

Writer Log::writer() const { return {{getpid(), settings_.placement.rank.value_or(kNoRank)}, system_.nodename}; }

void Log::write_warning(std::string_view message) {
  write(LogLevel::warn,
        {is_json() ? message_as_json(kWarningType, writer(), message) : fmt::format(kWarningText, message)});
}

void Log::write_summary(const Summary& summary) {
  write(LogLevel::summary, is_json() ? std::vector{summary_as_json(writer(), summary)} : summary.table());
}

void Log::write(LogLevel level, const std::vector<std::string>& lines) {
  if (!logger_->should_log(severity_of(level))) return;  // A log with nothing to say makes no file.
  if (logger_->sinks().empty()) open();
  for (const std::string& line : lines) logger_->log(severity_of(level), "{}", is_json() ? line : printable(line));
  logger_->flush();
}

void Log::open() {
  const auto add_sink = [&](const spdlog::sink_ptr& sink) {
    // %n is the logger's name, %P the process id and %v the message.
    sink->set_pattern(is_json() ? "%v" : "%n" + fmt::format(kTextLine, "%P", "%v"));
    logger_->sinks().push_back(sink);
  };
  if (settings_.log_file.empty()) return add_sink(std::make_shared<DescriptorSink>());
  try {
    const std::string path = expand_file_name(settings_.log_file, settings_.placement.rank.value_or(0));
    add_sink(std::make_shared<DescriptorSink>(std::filesystem::absolute(path)));
  } catch (const std::exception& error) {
    add_sink(std::make_shared<DescriptorSink>());
    write_warning(fmt::format("logging to stderr, not to the log file: {}", error.what()));
  }
}

}  // namespace blastoff
